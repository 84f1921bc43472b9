import equal from 'fast-deep-equal';
import { describeWrite } from '../gateway/describe-write.js';
import { planObjects, releases } from '../gateway/lifecycle.js';
import type { Mode, TenantGateway } from '../gateway/objects/types.js';
import { foundIn, type Observation, type Query, withObject } from '../gateway/observation.js';
import { planStatus } from '../gateway/plan.js';
import type { Settings } from '../gateway/provider.js';
import { idOf, type ObjectWrite, pathsOf, type StatusWrite } from '../gateway/writes.js';
import type { KubeClient } from '../kube/client.js';
import { ApiError, hasStatus, isOutage } from '../kube/errors.js';
import type { EventRecorder } from '../kube/event-recorder.js';
import { allCollections, providerOf } from '../providers/providers.js';
import { messageOf } from '../runtime/errors.js';
import { mayTrustSnapshot } from './fast-path.js';
import { LiveObjects } from './live-objects.js';
import type { PlannedSnapshot } from './snapshot.js';

/** After this many conflicts in a row the request fails, and backs off like any other. */
const MAX_ATTEMPTS = 4;

export interface ReconcileContext {
  client: KubeClient;
  events: EventRecorder;
  /** This worker's own mode. In `status` it makes no other write, whatever the watcher's mode is. */
  mode: Mode;
  /** This worker's own gateway namespace and settings. */
  namespace: string;
  settings: Settings;
}

/** Carries out one gateway's plan, and returns the writes made, in words. */
export async function reconcile(
  snapshot: PlannedSnapshot,
  context: ReconcileContext,
  signal: AbortSignal,
): Promise<string[]> {
  const run = new Reconciliation(snapshot, context, signal);
  try {
    await run.converge();
    return run.made;
  } catch (error) {
    if (context.mode === 'full' && isRefusal(error))
      run.record({ type: 'Warning', reason: 'ReconcileFailed', message: messageOf(error) });
    throw error;
  }
}

class Reconciliation {
  readonly made: string[] = [];
  readonly #live: LiveObjects;
  #attempt = 1;

  constructor(
    private readonly snapshot: PlannedSnapshot,
    private readonly context: ReconcileContext,
    private readonly signal: AbortSignal,
  ) {
    const { observation } = snapshot;
    const collections = allCollections(observation.facts.namespace, context.settings);
    this.#live = new LiveObjects(context.client, collections, observation, signal);
  }

  async converge(): Promise<void> {
    for (; ; this.#attempt++) {
      try {
        return await this.#tryOnce();
      } catch (error) {
        if (!(error instanceof Outdated)) throw error;
        if (this.#attempt === MAX_ATTEMPTS) throw error.cause;
      }
    }
  }

  record(occurrence: Parameters<EventRecorder['record']>[2]): void {
    this.context.events.record(
      this.#live.collection('gateways'),
      this.snapshot.observation.gateway,
      occurrence,
    );
  }

  async #tryOnce(): Promise<void> {
    const { observation: cached, writes, cause } = this.snapshot;
    const first = this.#attempt === 1;
    if (first && mayTrustSnapshot(this.snapshot, writes))
      return this.#writeStatus(cached.gateway, writes[0] as StatusWrite);

    const gateway = await this.#live.gateway();
    if (!gateway) return;
    const { resourceVersion, deletionTimestamp } = gateway.metadata;
    const suspect = !first || cause === 'lost' || cause === 'manual';
    const statusOnly = writes.every(({ type }) => type === 'status');
    // Usually our last run wrote this version, and the watcher has yet to see it. It asks again if more is due.
    if (!suspect && !statusOnly && resourceVersion !== cached.gateway.metadata.resourceVersion) return;

    const mayWriteObjects = this.context.mode === 'full' && cached.facts.mode === 'full';
    if (!mayWriteObjects || (statusOnly && cause !== 'manual')) {
      const seen = await this.#live.observe(gateway, isWorkload);
      if (!seen) return;
      if (!mayWriteObjects || planObjects(seen, providerOf(seen), new Date()).length === 0)
        return this.#finishWithStatus(seen);
    }

    this.#checkSettings();
    const absent = (field: string): boolean => [foundIn(cached, field) ?? []].flat().length === 0;
    const reads = (field: string, { trustAbsence }: Query): boolean =>
      suspect || Boolean(deletionTimestamp) || !trustAbsence || !absent(field);
    const seen = await this.#live.observe(gateway, reads).catch(async (error: unknown) => {
      // A right that we lack for some other object must not leave the ports stale.
      const workload = isRefusal(error) && (await this.#live.observe(gateway, isWorkload));
      const refusals = [{ id: 'read', message: messageOf(error) }];
      if (workload) await this.#finishWithStatus({ ...workload, refusals }).catch(() => undefined);
      throw error;
    });
    if (seen) await this.#carryOut(seen);
  }

  /** Anybody who can write to Redis can forge a snapshot, so it must not choose a pod's image or namespace. */
  #checkSettings(): void {
    const { settings, namespace } = this.snapshot.observation.facts;
    const own = JSON.parse(JSON.stringify(this.context.settings)) as Settings;
    if (settings && (namespace !== this.context.namespace || !equal(settings, own))) {
      throw new Error(
        "this worker's --namespace, --traefik or --traefik-image differs from the watcher's; give both the same",
      );
    }
  }

  /** Plans again after each write, since what the API server stored, or refused, decides what is due next. */
  async #carryOut(start: Observation): Promise<void> {
    const provider = providerOf(start);
    const now = new Date();
    const made = new Set<string>();
    const refused = new Map<string, unknown>();
    let seen = start;
    let due = planObjects(seen, provider, now);
    for (;;) {
      const write = due.find((each) => !refused.has(idOf(each)) || !each.independent);
      if (!write || refused.has(idOf(write))) break;
      try {
        // As a failure this backs off. As a success it would be due again at once, for ever.
        if (made.has(idOf(write)))
          throw new Refused(`a webhook or the CRD undoes our attempt to ${write.description}`);
        seen = await this.#writeObject(write, seen);
        made.add(idOf(write));
        if (releases(start, [write])) return;
      } catch (error) {
        if (!isRefusal(error)) throw error;
        refused.set(idOf(write), error);
        seen = {
          ...seen,
          refusals: [...(seen.refusals ?? []), { id: idOf(write), message: messageOf(error) }],
        };
      }
      due = planObjects(seen, provider, now);
    }

    // A refusal no longer counts if the provider has found another way.
    const refusals = seen.refusals?.filter(({ id }) => due.some((write) => idOf(write) === id)) ?? [];
    if (!refusals[0]) return this.#finishWithStatus({ ...seen, refusals });
    // Tenants still need their ports and conditions. The refusal is the failure to report.
    await this.#finishWithStatus({ ...seen, refusals }).catch(() => undefined);
    throw refused.get(refusals[0].id);
  }

  async #writeObject(write: ObjectWrite, seen: Observation): Promise<Observation> {
    await this.#checkPreconditions(write, seen.gateway);
    const current = await this.#live.write(write).catch((error: unknown) => {
      // We read no such object, several times over, so it is one that our queries do not find.
      if (write.type === 'create' && hasStatus(error, 409) && this.#attempt === MAX_ATTEMPTS)
        throw new Refused(error.message);
      // For a create, 404 is about the namespace or the kind. For the others, the object has just gone.
      const outdated = hasStatus(error, 409) || (hasStatus(error, 404) && write.type !== 'create');
      throw outdated ? new Outdated('changed meanwhile', { cause: error }) : error;
    });
    this.made.push(write.description);
    if (write.event) this.record({ type: 'Normal', ...write.event });
    if (write.kind === 'gateways') return { ...seen, gateway: current as TenantGateway };
    const old = write.type === 'create' ? undefined : write.target;
    return withObject(seen, this.#live.queries, write.kind, { old, current });
  }

  async #checkPreconditions(write: ObjectWrite, gateway: TenantGateway): Promise<void> {
    if (write.requires) {
      const { kind, name, objection } = write.requires;
      const problem = objection(await this.#live.get(kind, name));
      if (problem) throw new Refused(`cannot ${write.description}: ${problem}`);
    }
    // `kubectl delete --cascade=orphan` may have freed the object since we read the gateway. Adopting it again
    // would get it deleted after all.
    if (write.type === 'patch' && pathsOf(write.patch).includes('metadata.ownerReferences')) {
      const latest = await this.#live.gateway();
      if (latest?.metadata.uid !== gateway.metadata.uid || latest.metadata.deletionTimestamp)
        throw new Outdated('deleted meanwhile', { cause: new Error('the gateway is being deleted') });
    }
  }

  async #finishWithStatus(seen: Observation): Promise<void> {
    const [write] = planStatus(seen, providerOf(seen), new Date());
    if (write) await this.#writeStatus(seen.gateway, write);
  }

  async #writeStatus(gateway: TenantGateway, write: StatusWrite): Promise<void> {
    const gateways = this.#live.collection('gateways');
    try {
      await this.context.client.patch(gateways, gateway, { status: write.status }, this.signal, 'status');
    } catch (error) {
      throw hasStatus(error, 404, 409) ? new Outdated('changed meanwhile', { cause: error }) : error;
    }
    this.made.push(describeWrite(write));
  }
}

function isWorkload(field: string): boolean {
  return field === 'service' || field === 'deployment';
}

/** An object changed between our read and our write. */
class Outdated extends Error {}

/** A write that cannot be made, or does not last, although the API server did not answer with a refusal. */
class Refused extends Error {}

/** Whether the API server works and will not have this write. */
function isRefusal(error: unknown): boolean {
  return (
    error instanceof Refused || (error instanceof ApiError && !hasStatus(error, 409, 429) && !isOutage(error))
  );
}
