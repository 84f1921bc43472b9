import { classConflict, conflictOver } from '../../gateway/blockers.js';
import { classOfGateway } from '../../gateway/objects/names.js';
import type { TenantGateway } from '../../gateway/objects/types.js';
import { isGateway } from '../../gateway/ownership.js';
import { mistakeIn, quote } from '../../gateway/spec-mistakes.js';
import { failing } from '../../gateway/verdict.js';
import type { Verdict } from '../../kube/conditions.js';
import { controllerOf } from '../../kube/objects.js';
import { classOfController, type OperatorObservation } from './objects.js';

const PULL_POLICIES = ['Always', 'IfNotPresent', 'Never'];

/** Why the NginxIngressController must not be created, nor its spec changed. Retrying does not help. */
export function blockerOf(observation: OperatorObservation): Verdict | undefined {
  const { gateway, controller } = observation;
  const mistake = mistakeIn(gateway) ?? mistakeInImage(gateway);
  if (mistake) return failing('InvalidSpec', mistake);

  // The operator would turn a Deployment of this name into nginx, whoever controls it.
  const conflict = controller ? controllerConflict(observation) : conflictOver('Deployment', observation);
  if (conflict) return conflict;

  // The operator deletes the class of a deleted NginxIngressController, so we must not start to use another's.
  const inUseAlready = controller && classOfController(controller) === classOfGateway(gateway);
  return inUseAlready ? undefined : classConflict(observation);
}

/** For an unknown pull policy the operator refuses the whole NginxIngressController, and says so only in its log. */
function mistakeInImage({ spec }: TenantGateway): string | undefined {
  const policy = spec.image?.pullPolicy;
  if (!policy || PULL_POLICIES.includes(policy)) return undefined;
  return `spec.image.pullPolicy ${quote(policy)} is unknown. Use one of ${PULL_POLICIES.join(', ')}.`;
}

export function controllerConflict({ gateway, controller }: OperatorObservation): Verdict | undefined {
  const owner = controller && controllerOf(controller);
  if (!owner || isGateway(owner, gateway)) return undefined;
  return failing(
    'ControllerConflict',
    `The NginxIngressController of this name is controlled by ${owner.kind} ${owner.name}, so it is left alone. Remove it, or name the gateway differently.`,
  );
}

/** Why there is no Service or Deployment. */
export function absenceOf(kind: 'Service' | 'Deployment', observation: OperatorObservation): Verdict {
  const { gateway, controller, facts } = observation;
  const name = `${facts.namespace}/${gateway.metadata.name}`;
  if (!controller) {
    return failing(
      'ControllerMissing',
      `The NginxIngressController ${name} could not be created yet. See the gateway's Events.`,
    );
  }
  // The operator's first act is to add its finalizer.
  if (!controller.status?.deployed && !controller.metadata.finalizers?.length) {
    return failing(
      'OperatorMissing',
      `No operator has picked up the NginxIngressController ${name}. Install kubegems' ingress-nginx-operator or check that it runs, or set spec.provider: traefik, which needs no operator.`,
    );
  }
  return failing(
    `${kind}Missing`,
    `The operator has not made the ${kind} ${name}. Check its logs; it acts again when the NginxIngressController changes.`,
  );
}
