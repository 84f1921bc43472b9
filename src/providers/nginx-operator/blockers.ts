import type { Verdict } from '../../kube/conditions.js';
import { truncate } from '../../runtime/text.js';
import {
  classOfController,
  classOfGateway,
  CONTROLLER_KIND,
  GATEWAY_KIND,
  operatorControllerFor,
  replicasOf,
  serviceTypeOf,
} from '../../gateway/objects/names.js';
import type { TenantGateway } from '../../gateway/objects/types.js';
import type { Observation } from '../../gateway/observation.js';
import { foreignController } from '../../gateway/ownership.js';

const SERVICE_TYPES = ['NodePort', 'LoadBalancer', 'ClusterIP'];
const SERVICE_NAME = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;
const LABEL_VALUE = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const CLASS_NAME = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
/** The API's limit on an IngressClass's `spec.controller`, which holds the class's name. */
const MAX_CONTROLLER_LENGTH = 250;

/** Why the controller object must be neither created nor changed. No retry helps; a change to the cause does. */
export function blockerOf(observation: Observation): Verdict | undefined {
  const { gateway, controller } = observation;
  const mistake = mistakeIn(gateway);
  if (mistake) return blocked('InvalidSpec', mistake);

  const owner = controller && foreignController(controller, GATEWAY_KIND);
  if (owner) {
    return blocked(
      'ControllerConflict',
      `The NginxIngressController of this name is controlled by ${owner.kind} ${owner.name}, so it is left alone. Remove it, or name the gateway differently.`,
    );
  }

  // The operator would turn that Deployment into nginx, whoever controls it.
  const squatter = !controller && conflictOver('Deployment', observation);
  if (squatter) return squatter;

  const className = classOfGateway(gateway);
  const inUseAlready = controller && classOfController(controller) === className;
  const holder = inUseAlready ? undefined : holderOf(className, observation);
  return holder === undefined
    ? undefined
    : blocked(
        'IngressClassConflict',
        `The ingress class ${className} is held by ${holder}. Choose another spec.ingressClass.`,
      );
}

/** Why the Service or Deployment of the gateway's name does not count, if something else controls it. */
export function conflictOver(kind: 'Service' | 'Deployment', observation: Observation): Verdict | undefined {
  const namesake = kind === 'Service' ? observation.service : observation.deployment;
  const owner = namesake && foreignController(namesake, CONTROLLER_KIND);
  if (!owner) return undefined;
  const name = `${observation.facts.namespace}/${namesake.metadata.name}`;
  return blocked(
    `${kind}Conflict`,
    `The ${kind} ${name} is controlled by ${owner.kind} ${owner.name}. Remove it, or name the gateway differently.`,
  );
}

/** The operator deletes the class of a deleted controller object, whoever made it, so we must not borrow one. */
function holderOf(className: string, { ingressClass, facts }: Observation): string | undefined {
  const servedBy = ingressClass?.spec?.controller;
  return ingressClass && servedBy !== operatorControllerFor(className)
    ? `the controller ${servedBy}`
    : facts.classHolder;
}

function mistakeIn(gateway: TenantGateway): string | undefined {
  const { metadata, spec } = gateway;
  const className = classOfGateway(gateway);
  if (!SERVICE_NAME.test(metadata.name)) {
    return "The gateway's name is no valid Service name. Use at most 63 lower-case letters, digits and dashes, starting with a letter.";
  }
  if (!SERVICE_TYPES.includes(serviceTypeOf(gateway))) {
    return `spec.type ${quote(serviceTypeOf(gateway))} is unknown. Use one of ${SERVICE_TYPES.join(', ')}.`;
  }
  if (replicasOf(gateway) < 0)
    return `spec.replicas is ${replicasOf(gateway)}, which is negative. Use 0 or more.`;
  if (!LABEL_VALUE.test(spec.tenant)) {
    return `spec.tenant ${quote(spec.tenant)} is no valid label value. Use 1 to 63 letters, digits, dashes, dots and underscores.`;
  }
  if (operatorControllerFor(className).length > MAX_CONTROLLER_LENGTH || !CLASS_NAME.test(className)) {
    return `The ingress class ${quote(className)} is no valid name. Set spec.ingressClass to lower-case letters, digits, dashes and dots.`;
  }
  return undefined;
}

function quote(text: string): string {
  return JSON.stringify(truncate(text, 80));
}

function blocked(reason: string, message: string): Verdict {
  return { holds: false, reason, message };
}
