import { classOfGateway, serviceTypeOf } from '../../gateway/objects/names.js';
import type { TenantGateway } from '../../gateway/objects/types.js';
import { ifOurs } from '../../gateway/ownership.js';
import { refusalOf } from '../../gateway/refusals.js';
import { failing } from '../../gateway/verdict.js';
import { type WantedContainer, workloadGaps } from '../../gateway/workload-gaps.js';
import type { Verdict } from '../../kube/conditions.js';
import { blockerOf } from './blockers.js';
import { pathsInUse } from './controller-object.js';
import type { OperatorObservation } from './objects.js';

/** The operator's known limits. Each is added to the message if a difference from the spec matches its pattern. */
const OPERATOR_LIMITS: [gap: RegExp, hint: string][] = [
  [
    /^the (\w+ of the Service's port|Service has no port)/,
    'A nodePort may be taken, and no tagged operator (up to v0.2.1) carries out service.ports.',
  ],
  [
    /^the Service has a port/,
    'The operator never removes a port: edit the Service, or list the port in service.ports.',
  ],
  [
    /^the Deployment's pullPolicy/,
    'The operator sets pullPolicy only on a new Deployment: edit the Deployment.',
  ],
];

/** The `Applied` condition: whether the operator has carried the spec out. */
export function appliedOf(observation: OperatorObservation): Verdict {
  const objection = ownObjection(observation);
  if (objection) return objection;
  const { gateway, service } = observation;
  const gaps = workloadGaps(observation, wantedBy(gateway));
  if (gaps.length === 0)
    return { holds: true, reason: 'Applied', message: 'The Service and the Deployment match the spec.' };

  const hints = OPERATOR_LIMITS.filter(([gap]) => gaps.some((each) => gap.test(each))).map(
    ([, hint]) => hint,
  );
  const type = serviceTypeOf(gateway);
  if (type !== 'NodePort' && ifOurs(service)?.spec.type !== type)
    hints.push("kubegems' operator v0.2 accepts only the type NodePort.");
  // Once the objects match the spec, the operator has done its part and only the rollout is left.
  const rollingOut = /^the Deployment('s rollout| reports)/.test(gaps[0] ?? '');
  const list = gaps.join('; ');
  return notApplied(
    rollingOut
      ? `The spec is not in effect yet: ${list}.`
      : [`The operator has not carried out the spec: ${list}. Check its logs.`, ...hints].join(' '),
  );
}

/** Why the spec has not even reached the operator. */
function ownObjection(observation: OperatorObservation): Verdict | undefined {
  const { gateway, controller, facts } = observation;
  const blocker = blockerOf(observation);
  if (blocker) return blocker.reason === 'InvalidSpec' ? blocker : notApplied(blocker.message);
  const lost = pathsInUse(gateway, facts.prunedPaths);
  if (lost.length > 0) {
    return notApplied(
      `The NginxIngressController CRD does not keep ${lost.join(' or ')}. Install a newer operator and its CRD, or remove that from the spec.`,
    );
  }
  if (controller?.metadata.deletionTimestamp) {
    return notApplied(
      'The NginxIngressController is being deleted, so no change reaches it. If that lasts, check that the operator runs.',
    );
  }
  return refusalOf(observation);
}

function wantedBy(gateway: TenantGateway): WantedContainer {
  const { repository, tag, pullPolicy } = gateway.spec.image ?? {};
  return {
    container: gateway.metadata.name,
    // The operator fills in whichever half the spec leaves out.
    image: `${repository || '*'}:${tag || '*'}`,
    pullPolicy: pullPolicy || undefined,
    ingressClass: classOfGateway(gateway),
  };
}

function notApplied(message: string): Verdict {
  return failing('NotApplied', message);
}
