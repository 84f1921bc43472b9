import { GATEWAY_LABEL, PROVIDER_LABEL } from '../../gateway/objects/names.js';
import type { Observation } from '../../gateway/observation.js';
import { isGateway, ownerReferenceTo, ownersAfterAdoption } from '../../gateway/ownership.js';
import { type Body, type ObjectWrite, pathsOf } from '../../gateway/writes.js';
import { controllerOf, type KubeObject } from '../../kube/objects.js';
import { ANNOTATIONS, bindingNameOf, identityLabels, TRAEFIK } from './names.js';
import type { RoleBinding, TraefikObservation } from './objects.js';
import { keysIn, overlay, patchBetween } from './overlay.js';

const KIND_NAMES = {
  services: 'Service',
  deployments: 'Deployment',
  accounts: 'ServiceAccount',
  budgets: 'PodDisruptionBudget',
  bindings: 'RoleBinding',
  ingressClasses: 'IngressClass',
  gatewayClasses: 'GatewayClass',
};

export type OwnKind = keyof typeof KIND_NAMES;

export interface OwnObject {
  kind: OwnKind;
  object: KubeObject;
}

/** Whether we made the object for this gateway. After a restore or an orphaning delete, only its label tells. */
export function isOurs(object: KubeObject, { gateway }: Observation): boolean {
  const owner = controllerOf(object);
  if (owner) return isGateway(owner, gateway);
  const { [PROVIDER_LABEL]: provider, [GATEWAY_LABEL]: name = gateway.metadata.name } =
    object.metadata.labels ?? {};
  return provider === TRAEFIK && name === gateway.metadata.name;
}

/** A tenant can copy our labels onto a RoleBinding of its own, or use our name for one. Neither is our business. */
export function ownBindings(observation: TraefikObservation): RoleBinding[] {
  const name = bindingNameOf(observation);
  return (
    observation.bindings?.filter((each) => each.metadata.name === name && isOurs(each, observation)) ?? []
  );
}

/** All that we made for the gateway, with rights first and the class last: the order in which to remove them. */
export function ownObjects(observation: TraefikObservation): OwnObject[] {
  const { deployment, service, budget, account, gatewayClasses, ownClasses = [], ingressClass } = observation;
  const isListed = ownClasses.some(({ metadata }) => metadata.name === ingressClass?.metadata.name);
  const byKind: [OwnKind, (KubeObject | undefined)[] | undefined][] = [
    ['bindings', ownBindings(observation)],
    ['deployments', [deployment]],
    ['services', [service]],
    ['budgets', [budget]],
    ['accounts', [account]],
    ['gatewayClasses', gatewayClasses],
    ['ingressClasses', isListed ? ownClasses : [...ownClasses, ingressClass]],
  ];
  return byKind.flatMap(([kind, objects = []]) =>
    objects.flatMap((object) => (object && isOurs(object, observation) ? { kind, object } : [])),
  );
}

/** What we want of one object. */
export interface Wanted {
  kind: OwnKind;
  name: string;
  /** Only for a kind that lives in tenants' namespaces. */
  namespace?: string;
  /** Fields that we set and keep so. */
  fixed?: Body;
  /** Fields that come from the spec. We also remove each of them when it leaves the spec. */
  fromSpec?: Body;
  /** Fields that are set only on a new object. */
  atFirst?: Body;
  /** For what `overlay` cannot say. It gets the object with the fields above, and returns it or a changed copy. */
  finish?: (object: Body) => Body;
}

/** The create or the patch that makes the object as we want it, with our labels and the gateway as its owner. */
export function ensure(
  observation: Observation,
  current: KubeObject | undefined,
  wanted: Wanted,
): ObjectWrite[] {
  const { kind, name, namespace, fixed, fromSpec, atFirst, finish = (object) => object } = wanted;
  const { gateway } = observation;
  const ownerReferences = current ? ownersAfterAdoption(gateway, current) : [ownerReferenceTo(gateway)];
  const annotations = fromSpec && { [ANNOTATIONS.specKeys]: JSON.stringify(keysIn(fromSpec)) };
  const start = current ? wholeOf(current) : { ...atFirst, metadata: { name, namespace } };
  let object: unknown = fromSpec ? overlay(start, fromSpec, recordedKeys(start)) : start;
  if (fixed) object = overlay(object, fixed);
  object = overlay(object, { metadata: { labels: identityLabels(observation), annotations } });
  if (ownerReferences)
    object = { ...(object as Body), metadata: { ...(object as KubeObject).metadata, ownerReferences } };
  const finished = finish(object as Body);

  const what = nameFor(kind, { name, namespace });
  if (!current) return [{ type: 'create', kind, object: finished, description: `create ${what}` }];
  const patch = patchBetween(start, finished);
  if (!patch) return [];
  return [
    {
      type: 'patch',
      kind,
      target: current,
      patch,
      description: `update ${what}: ${pathsOf(patch).join(', ')}`,
    },
  ];
}

export function change({ kind, object }: OwnObject, step: string, patch: Body, verb: string): ObjectWrite {
  return {
    type: 'patch',
    kind,
    target: object,
    step,
    patch,
    description: `${verb} ${nameFor(kind, object.metadata)}`,
  };
}

export function remove({ kind, object }: OwnObject): ObjectWrite[] {
  // One that waits for another's finalizer needs no second delete.
  if (object.metadata.deletionTimestamp) return [];
  return [{ type: 'delete', kind, target: object, description: `delete ${nameFor(kind, object.metadata)}` }];
}

/** Marks writes whose refusal must not stop the ones after them. */
export function independently(writes: ObjectWrite[]): ObjectWrite[] {
  return writes.map((write) => ({ ...write, independent: true }));
}

/** The most that we know of an object: a Deployment's `details`, or any other as it is. */
export function wholeOf<T extends object = Body>(object: KubeObject & { details?: object }): T {
  return (object.details ?? object) as T;
}

function nameFor(kind: OwnKind, { name, namespace }: { name: string; namespace?: string }): string {
  if (kind === 'bindings') return `the RoleBinding in ${namespace}`;
  return kind.endsWith('Classes') ? `the ${KIND_NAMES[kind]} ${name}` : `the ${KIND_NAMES[kind]}`;
}

/** A damaged record lists nothing, so nothing is removed. */
export function recordedKeys(object: object): unknown {
  try {
    return JSON.parse((object as KubeObject).metadata.annotations?.[ANNOTATIONS.specKeys] ?? '{}');
  } catch {
    return {};
  }
}
