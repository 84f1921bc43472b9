import { CONTROLLER_KIND } from '../../../gateway/objects/names.js';
import type { Deployment } from '../../../gateway/objects/types.js';
import { isGateway } from '../../../gateway/ownership.js';
import { isStuck, oldPodsAreGone } from '../../../gateway/rollout.js';
import type { Body, ObjectWrite } from '../../../gateway/writes.js';
import { CONTROLLER_API } from '../../nginx-operator/objects.js';
import { writesFor as operatorWrites } from '../../nginx-operator/writes.js';
import { unbindNow } from '../bindings.js';
import { recorded } from '../deployment-details.js';
import { ANNOTATIONS, identityLabels } from '../names.js';
import type { TraefikObservation, WholeDeployment } from '../objects.js';
import { patchBetween } from '../overlay.js';
import { change, type OwnObject, ownObjects, remove, wholeOf } from '../own-objects.js';

/** Hands a gateway back to the operator, during a move or after one. Traefik keeps its rights while its pods run. */
export function moveBack(observation: TraefikObservation): ObjectWrite[] {
  const { controller, deployment, ingressClass } = observation;
  if (controller?.metadata.deletionTimestamp) return unbindNow(observation);
  const own = ownObjects(observation);
  const handovers = own.flatMap((each) =>
    each.kind === 'services'
      ? handBack(observation, each)
      : each.kind === 'deployments'
        ? restore(observation, each)
        : [],
  );
  const writes = [...handovers, ...operatorWrites(observation)];
  if (handovers.length > 0 || (deployment && !oldPodsAreGone(deployment) && !isStuck(deployment)))
    return writes;
  const leftOvers = own.flatMap((each) =>
    each.kind === 'ingressClasses' && each.object.metadata.name === ingressClass?.metadata.name
      ? handBack(observation, each)
      : remove(each),
  );
  return [...writes, ...leftOvers];
}

/** The operator rewrites only parts of a pod template, so nginx would inherit Traefik's probes and account. */
function restore(observation: TraefikObservation, own: OwnObject): ObjectWrite[] {
  const deployment = own.object as Deployment;
  const { template } = wholeOf<WholeDeployment>(deployment).spec;
  const saved = recorded(deployment, 'image') ? savedTemplate(deployment) : template;
  // nginx's account and ConfigMap went with the NginxIngressController, so the operator must start afresh.
  if (!observation.controller || !saved) return remove(own);
  return handBack(observation, own, { spec: { template: patchBetween(template, saved) } });
}

function savedTemplate(deployment: Deployment): object | undefined {
  try {
    return (JSON.parse(recorded(deployment, 'nginxTemplate') ?? 'null') as object | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Removes our marks. Where the NginxIngressController has yet to be made, the operator adopts the Service later. */
function handBack(observation: TraefikObservation, own: OwnObject, more?: Body): ObjectWrite[] {
  const { gateway, controller } = observation;
  const others = own.object.metadata.ownerReferences?.filter((owner) => !isGateway(owner, gateway)) ?? [];
  const { name, uid } = controller?.metadata ?? {};
  const operator = {
    apiVersion: CONTROLLER_API,
    kind: CONTROLLER_KIND,
    name,
    uid,
    controller: true,
    blockOwnerDeletion: true,
  };
  const metadata = {
    ownerReferences: controller && own.kind !== 'ingressClasses' ? [...others, operator] : others,
    labels: nulls(Object.keys(identityLabels(observation))),
    annotations: nulls(Object.values(ANNOTATIONS)),
  };
  const event = { reason: 'MigrationUndone', message: 'The gateway is handed back to the operator.' };
  const write = change(own, 'hand back', { ...more, metadata }, 'hand back');
  return [own.kind === 'services' ? { ...write, event } : write];
}

function nulls(keys: string[]): Body {
  return Object.fromEntries(keys.map((key) => [key, null]));
}
