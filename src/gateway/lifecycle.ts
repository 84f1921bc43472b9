import { finalizersWith } from '../kube/finalizers.js';
import { hasFinalizer } from '../kube/objects.js';
import { GATEWAY_FINALIZER } from './objects/names.js';
import type { TenantGateway } from './objects/types.js';
import { type Observation, withObject, workloadOf } from './observation.js';
import type { Provider } from './provider.js';
import { type ObjectWrite, subjectOf } from './writes.js';

/** Every write but the status: our finalizer, and between its coming and going the provider's objects. */
export function planObjects(observation: Observation, provider: Provider, now: Date): ObjectWrite[] {
  const { gateway, facts } = observation;
  // In status mode a finalizer of our name is kubegems' own.
  if (facts.mode === 'status') return [];
  const finalized = hasFinalizer(gateway, GATEWAY_FINALIZER);
  if (!provider.tearDown) return finalized ? [setFinalizer(gateway, false)] : [];

  if (!gateway.metadata.deletionTimestamp) {
    // The finalizer comes first, so that a delete always waits for us to remove what we make.
    return [...(finalized ? [] : [setFinalizer(gateway, true)]), ...provider.writes(observation, now)];
  }
  if (!finalized) return [];
  // `kubectl delete --cascade=orphan` adds this finalizer, and asks for the objects to stay.
  if (hasFinalizer(gateway, 'orphan')) return [setFinalizer(gateway, false)];
  const { writes, finished } = provider.tearDown(observation);
  return finished ? [...writes, setFinalizer(gateway, false)] : writes;
}

/** Whether these writes take our finalizer off a deleted gateway. */
export function releases({ gateway }: Observation, writes: ObjectWrite[]): boolean {
  return Boolean(gateway.metadata.deletionTimestamp) && writes.some(({ kind }) => kind === 'gateways');
}

/** Status is written last, so it must describe the objects that will exist by then. */
export function afterCreates(
  observation: Observation,
  provider: Provider,
  writes: ObjectWrite[],
): Observation {
  const creates = writes.filter(({ type }) => type === 'create');
  if (creates.length === 0) return observation;
  const queries = { ...workloadOf(observation.gateway), ...provider.objectsOf(observation.gateway) };
  return creates.reduce(
    (seen, write) => withObject(seen, queries, write.kind, { current: subjectOf(write) }),
    observation,
  );
}

function setFinalizer(gateway: TenantGateway, present: boolean): ObjectWrite {
  return {
    type: 'patch',
    kind: 'gateways',
    step: 'finalizer',
    target: gateway,
    patch: { metadata: { finalizers: finalizersWith(gateway, GATEWAY_FINALIZER, present) } },
    description: `${present ? 'add' : 'remove'} the finalizer`,
  };
}
