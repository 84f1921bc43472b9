import equal from 'fast-deep-equal';
import { planObjects } from '../gateway/lifecycle.js';
import { hasWrittenStatus } from '../gateway/objects/names.js';
import type { Mode, TenantGateway } from '../gateway/objects/types.js';
import { foundIn, type Observation, type Query } from '../gateway/observation.js';
import type { Settings } from '../gateway/provider.js';
import type { StatusWrite } from '../gateway/writes.js';
import type { KubeClient } from '../kube/client.js';
import type { EventRecorder, Occurrence } from '../kube/event-recorder.js';
import { allCollections, providerOf } from '../providers/providers.js';
import { messageOf } from '../runtime/errors.js';
import { describeWrite } from '../gateway/describe-write.js';
import { collectionsIn } from '../gateway/objects/collections.js';
import { hasStatus } from '../kube/errors.js';
import { isRefusal, Outdated } from './errors.js';
import { LiveObjects } from './live-objects.js';
import type { PlannedSnapshot } from './snapshot.js';
import { Writer } from './writer.js';

/** After this many conflicts in a row the request fails, and backs off like any other. */
const MAX_ATTEMPTS = 4;

const GATEWAYS = collectionsIn('').gateways;

export interface ReconcileContext {
  client: KubeClient;
  events: EventRecorder;
  /** This worker's own mode. In `status` it makes no other write, whatever the watcher's mode is. */
  mode: Mode;
  /** This worker's own gateway namespace and settings. */
  namespace: string;
  settings: Settings;
}

interface Run {
  snapshot: PlannedSnapshot;
  context: ReconcileContext;
  live: LiveObjects;
  writer: Writer;
}

/**
 * Carries out one gateway's plan, and returns the writes made, in words.
 *
 * A snapshot that is older than the gateway is dropped: usually our last run has just written that version. The
 * watcher asks again once it sees it, and if its watch lags, the request comes back as `lost`.
 */
export async function reconcile(
  snapshot: PlannedSnapshot,
  context: ReconcileContext,
  signal: AbortSignal,
): Promise<string[]> {
  const { observation, trusted } = snapshot;
  const record = (occurrence: Occurrence): void =>
    context.events.record(GATEWAYS, observation.gateway, occurrence);
  try {
    if (trusted) return await writeTrusted(context.client, observation.gateway, trusted, signal);
    const collections = allCollections(observation.facts.namespace, context.settings);
    const live = new LiveObjects(context.client, collections, observation, signal);
    return await converge({ snapshot, context, live, writer: new Writer(live, record) });
  } catch (error) {
    if (context.mode === 'full' && isRefusal(error))
      record({ type: 'Warning', reason: 'ReconcileFailed', message: messageOf(error) });
    throw error;
  }
}

async function writeTrusted(
  client: KubeClient,
  gateway: TenantGateway,
  write: StatusWrite,
  signal: AbortSignal,
): Promise<string[]> {
  try {
    await client.writeStatus(GATEWAYS, gateway, write.status, signal);
    return [describeWrite(write)];
  } catch (error) {
    if (hasStatus(error, 404, 409)) return [];
    throw error;
  }
}

async function converge(run: Run): Promise<string[]> {
  for (let attempt = 1; ; attempt++) {
    try {
      await tryOnce(run, attempt);
      return run.writer.made;
    } catch (error) {
      if (!(error instanceof Outdated)) throw error;
      if (attempt === MAX_ATTEMPTS) throw error.cause;
    }
  }
}

/** Reads the Service and the Deployment for a status write, and all of the gateway's objects before any other. */
async function tryOnce(run: Run, attempt: number): Promise<void> {
  const { snapshot, context, live, writer } = run;
  const { observation: cached, writes, cause } = snapshot;
  const gateway = await live.gateway();
  const cacheIsSuspect = attempt > 1 || cause === 'lost' || cause === 'manual';
  if (
    !gateway ||
    (!cacheIsSuspect && gateway.metadata.resourceVersion !== cached.gateway.metadata.resourceVersion)
  )
    return;

  const mayWriteObjects = context.mode === 'full' && cached.facts.mode === 'full';
  if (!mayWriteObjects || (cause !== 'manual' && writes.every(({ type }) => type === 'status'))) {
    const seen = await live.observe(gateway, isWorkload);
    if (!seen) return;
    if (!mayWriteObjects || planObjects(seen, providerOf(seen), new Date()).length === 0)
      return writer.updateStatus(seen);
  }

  const readsAll = cacheIsSuspect || Boolean(gateway.metadata.deletionTimestamp);
  const seen = await observeForWrites(run, gateway, readsAll).catch(async (error: unknown) => {
    // Whatever keeps us from the other objects must not leave the ports stale.
    const workload = isRefusal(error) && (await live.observe(gateway, isWorkload));
    const refusals = [{ id: 'read', message: messageOf(error) }];
    if (workload) await writer.updateStatus({ ...workload, refusals }).catch(() => undefined);
    throw error;
  });
  if (seen) await writer.carryOut(seen, attempt === MAX_ATTEMPTS);
}

async function observeForWrites(
  { snapshot, context, live }: Run,
  gateway: TenantGateway,
  readsAll: boolean,
): Promise<Observation | undefined> {
  const { observation: cached, writes } = snapshot;
  const { settings, namespace } = cached.facts;
  // Anybody who can write to Redis can forge a snapshot, so it must not choose a pod's image or namespace.
  if (settings && (namespace !== context.namespace || !equal(settings, context.settings))) {
    throw new Error(
      "this worker's --namespace, --traefik or --traefik-image differs from the watcher's; give both the same",
    );
  }
  // The Service and the Deployment are in the status, so their absence is trusted only if that was never written.
  const absenceIsTrusted = (field: string, { kind, trustAbsence }: Query): boolean =>
    isWorkload(field)
      ? !hasWrittenStatus(gateway) && writes.some((write) => write.type === 'create' && write.kind === kind)
      : Boolean(trustAbsence);
  const isCached = (field: string): boolean => [foundIn(cached, field) ?? []].flat().length > 0;
  return live.observe(
    gateway,
    (field, query) => readsAll || isCached(field) || !absenceIsTrusted(field, query),
  );
}

function isWorkload(field: string): boolean {
  return field === 'service' || field === 'deployment';
}
