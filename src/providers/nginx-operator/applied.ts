import type { Verdict } from '../../kube/conditions.js';
import { truncate } from '../../runtime/text.js';
import { replicasOf, serviceTypeOf } from '../../gateway/objects/names.js';
import type { Deployment, TenantGateway } from '../../gateway/objects/types.js';
import { pathsInUse } from './controller-object.js';
import type { OperatorObservation } from './objects.js';
import { ifOurs } from '../../gateway/ownership.js';

/** The `Applied` condition: whether the operator has carried the spec out. */
export function appliedOf(observation: OperatorObservation): Verdict {
  const { gateway, controller, facts } = observation;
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
  const service = ifOurs(observation.service);
  const deployment = ifOurs(observation.deployment);
  const type = serviceTypeOf(gateway);
  const gaps = [
    ...(service ? differs("the Service's type", service.spec.type, type) : ['there is no Service']),
    ...(deployment ? deploymentGaps(deployment, gateway) : ['there is no Deployment']),
  ];
  if (gaps.length === 0)
    return { holds: true, reason: 'Applied', message: 'The Service and the Deployment match the spec.' };
  const hint =
    type !== 'NodePort' && service?.spec.type !== type
      ? " kubegems' operator v0.2 accepts only the type NodePort."
      : '';
  return notApplied(
    `The operator has not carried out the spec: ${truncate(gaps.join('; '), 900)}. Check its logs.${hint}`,
  );
}

function notApplied(message: string): Verdict {
  return { holds: false, reason: 'NotApplied', message };
}

function deploymentGaps({ spec }: Deployment, gateway: TenantGateway): string[] {
  const { repository, tag } = gateway.spec.image ?? {};
  const images = spec.template.spec.containers.map(({ image = '' }) => image);
  // The operator fills in whichever half the spec leaves out.
  const matches = (image: string): boolean =>
    repository && tag
      ? image === `${repository}:${tag}`
      : (!repository || image.startsWith(`${repository}:`)) && (!tag || image.endsWith(`:${tag}`));
  return [
    ...differs("the Deployment's replica count", spec.replicas, replicasOf(gateway)),
    ...(images.some(matches)
      ? []
      : differs("the Deployment's image", images[0], `${repository || '*'}:${tag || '*'}`)),
  ];
}

function differs(what: string, actual: string | number | undefined, wanted: string | number): string[] {
  return actual === wanted ? [] : [`${what} is ${actual}, not ${wanted}`];
}
