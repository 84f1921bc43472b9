import { CONTROLLER_KIND } from '../../../gateway/objects/names.js';
import type { Deployment } from '../../../gateway/objects/types.js';
import { isGateway } from '../../../gateway/ownership.js';
import { isStuck, oldPodsAreGone } from '../../../gateway/rollout.js';
import type { Body, ObjectWrite } from '../../../gateway/writes.js';
import { CONTROLLER_API } from '../../nginx-operator/objects.js';
import { writesFor as operatorWrites } from '../../nginx-operator/writes.js';
import { unbindNow } from '../bindings.js';
import { recorded, runsTraefik } from '../deployment-details.js';
import { ANNOTATIONS, identityLabels } from '../names.js';
import type { TraefikObservation, WholeDeployment } from '../objects.js';
import { patchBetween } from '../overlay.js';
import { change, isOurs, type OwnObject, ownObjects, remove, wholeOf } from '../own-objects.js';
import { isParked, park } from './parking.js';

/** Hands a gateway back to the operator, during a move or after one. Traefik keeps its rights while its pods run. */
export function moveBack(observation: TraefikObservation): ObjectWrite[] {
  const { controller, deployment, ingressClass } = observation;
  if (!controller || controller.metadata.deletionTimestamp)
    return [...unbindNow(observation), ...operatorWrites(observation)];
  const waits = waitsForOperator(observation);
  if (deployment && mustBeMadeAgain(observation) && !waits) {
    // The operator acts only when its object changes. The end of this pause makes it create a Deployment.
    const pause = { ...park(controller), description: 'pause the operator', event: undefined };
    return [...(isParked(controller) ? [] : [pause]), ...remove({ kind: 'deployments', object: deployment })];
  }
  const own = ownObjects(observation);
  const handovers = own.flatMap((each) =>
    each.kind === 'services'
      ? handBack(observation, each)
      : each.kind === 'deployments'
        ? restore(observation, each)
        : [],
  );
  const writes = [...handovers, ...operatorWrites(observation)];
  if (waits || handovers.length > 0 || (deployment && !oldPodsAreGone(deployment) && !isStuck(deployment)))
    return [...unbindNow(observation), ...writes];
  const leftOvers = own.flatMap((each) =>
    each.kind === 'ingressClasses' && each.object.metadata.name === ingressClass?.metadata.name
      ? handBack(observation, each)
      : remove(each),
  );
  return [...writes, ...leftOvers];
}

/**
 * Traefik's Deployment is deleted only once the operator has shown that it runs and accepts the spec. Otherwise
 * nothing would serve. What the operator writes into that Deployment never gets ready, so Traefik's pods stay.
 */
export function waitsForOperator(observation: TraefikObservation): boolean {
  const { controller, deployment } = observation;
  return mustBeMadeAgain(observation) && !controller?.status?.deployed && runsTraefik(deployment);
}

/** The operator rewrites only parts of a pod template, so nginx would inherit Traefik's probes and account. */
function mustBeMadeAgain(observation: TraefikObservation): boolean {
  const { deployment } = observation;
  return Boolean(deployment && isOurs(deployment, observation) && !nginxTemplateOf(deployment));
}

function restore(observation: TraefikObservation, own: OwnObject): ObjectWrite[] {
  const { template } = wholeOf<WholeDeployment>(own.object).spec;
  const saved = nginxTemplateOf(own.object as Deployment);
  return saved ? handBack(observation, own, { spec: { template: patchBetween(template, saved) } }) : [];
}

function nginxTemplateOf(deployment: Deployment): object | undefined {
  if (!recorded(deployment, 'image')) return wholeOf<WholeDeployment>(deployment).spec.template;
  try {
    return (JSON.parse(recorded(deployment, 'nginxTemplate') ?? 'null') as object | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Removes our marks, and makes the NginxIngressController the owner. The operator's classes have none. */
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
    ownerReferences: own.kind === 'ingressClasses' ? others : [...others, operator],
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
