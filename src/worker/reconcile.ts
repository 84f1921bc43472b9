import type { KubeClient } from '../kube/client.js';
import { ApiError, hasStatus } from '../kube/errors.js';
import type { EventRecorder } from '../kube/event-recorder.js';
import { finalizersWith } from '../kube/finalizers.js';
import { messageOf } from '../runtime/errors.js';
import { describeWrite } from '../gateway/describe-write.js';
import { mayTrustSnapshot } from './fast-path.js';
import { type Collections, collectionsIn } from '../gateway/objects/collections.js';
import { classOfGateway, GATEWAY_FINALIZER } from '../gateway/objects/names.js';
import type { Mode, TenantGateway } from '../gateway/objects/types.js';
import { plan, type Write } from '../gateway/plan.js';
import { controllerPatch } from '../providers/nginx-operator/controller-object.js';
import type { Observation } from '../gateway/observation.js';
import { planStatus } from '../gateway/status.js';
import type { PlannedSnapshot } from './snapshot.js';

/** After this many conflicts in a row the request fails, and backs off like any other. */
const MAX_ATTEMPTS = 4;

export interface ReconcileContext {
  client: KubeClient;
  events: EventRecorder;
  /** This worker's own mode. In `status` it makes no other write, whatever the watcher's mode is. */
  mode: Mode;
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
    const { gateway, facts } = snapshot.observation;
    if (context.mode === 'full' && isRefusal(error)) {
      const occurrence = { type: 'Warning', reason: 'ReconcileFailed', message: messageOf(error) } as const;
      context.events.record(collectionsIn(facts.namespace).gateways, gateway, occurrence);
    }
    throw error;
  }
}

class Reconciliation {
  readonly made: string[] = [];
  readonly #kinds: Collections;

  constructor(
    private readonly snapshot: PlannedSnapshot,
    private readonly context: ReconcileContext,
    private readonly signal: AbortSignal,
  ) {
    this.#kinds = collectionsIn(snapshot.observation.facts.namespace);
  }

  async converge(): Promise<void> {
    const cached = this.snapshot.writes;
    let trusted = mayTrustSnapshot(this.snapshot, cached);
    for (let attempt = 1; ; attempt++, trusted = false) {
      const observation = trusted ? this.snapshot.observation : await this.#observeLive();
      if (!observation) return;
      try {
        return await this.#carryOut(observation, trusted ? cached : this.#plan(observation));
      } catch (error) {
        if (!(error instanceof Outdated)) throw error;
        if (attempt === MAX_ATTEMPTS) throw error.cause;
      }
    }
  }

  #plan(observation: Observation): Write[] {
    return this.context.mode === 'full' ? plan(observation, new Date()) : planStatus(observation, new Date());
  }

  /** Nothing, if the gateway is gone or the snapshot's facts are not about it: the watcher then asks again. */
  async #observeLive(): Promise<Observation | undefined> {
    const { client, mode } = this.context;
    const {
      gateway: cached,
      facts,
      controller: cachedController,
      ingressClass: cachedClass,
    } = this.snapshot.observation;
    const { name, uid } = cached.metadata;
    const full = mode === 'full' && facts.mode === 'full';
    // Before the gateway, or an object that an orphaning delete has just freed would look up for adoption.
    const controller = full ? await client.get(this.#kinds.controllers, name, this.signal) : cachedController;
    // Before the rest, so that its version fences every status written from newer reads than ours.
    const gateway = await client.get(this.#kinds.gateways, name, this.signal);
    if (gateway?.metadata.uid !== uid || classOfGateway(gateway) !== classOfGateway(cached)) return undefined;
    const [service, deployment, ingressClass] = await Promise.all([
      client.get(this.#kinds.services, name, this.signal),
      client.get(this.#kinds.deployments, name, this.signal),
      full ? this.#liveClass(gateway) : cachedClass,
    ]);
    return { gateway, controller, service, deployment, ingressClass, facts };
  }

  /** A name that the API would not take in a path names no class. */
  async #liveClass(gateway: TenantGateway): Promise<Observation['ingressClass']> {
    const className = classOfGateway(gateway);
    const addressable = /^[a-z\d][a-z\d.-]{0,252}$/.test(className);
    return addressable
      ? this.context.client.get(this.#kinds.ingressClasses, className, this.signal)
      : undefined;
  }

  async #carryOut(observation: Observation, writes: Write[]): Promise<void> {
    let { gateway } = observation;
    for (const write of writes) {
      try {
        gateway = await this.#write(write, gateway);
      } catch (error) {
        // For a create, 404 is about the namespace; for the others the object has just gone.
        if (hasStatus(error, 409) || (hasStatus(error, 404) && write.type !== 'create-controller')) {
          throw new Outdated('changed meanwhile', { cause: error });
        }
        if (write.type !== 'status' && isRefusal(error)) {
          // Tenants still need their ports, and a Ready condition. The first failure is the one to report.
          const [status] = planStatus({ ...observation, gateway }, new Date());
          if (status) await this.#write(status, gateway).catch(() => undefined);
        }
        throw error;
      }
    }
  }

  /** Returns the gateway as it is afterwards. */
  async #write(write: Write, gateway: TenantGateway): Promise<TenantGateway> {
    const { client, events } = this.context;
    const { gateways, controllers, ingressClasses } = this.#kinds;
    let updated = gateway;
    switch (write.type) {
      case 'status':
        updated = await client.patch(gateways, gateway, { status: write.status }, this.signal, 'status');
        break;
      case 'add-finalizer':
      case 'remove-finalizer': {
        const finalizers = finalizersWith(gateway, GATEWAY_FINALIZER, write.type === 'add-finalizer');
        updated = await client.patch(gateways, gateway, { metadata: { finalizers } }, this.signal);
        break;
      }
      case 'create-controller':
        await client.create(controllers, write.object, this.signal);
        events.record(gateways, gateway, {
          type: 'Normal',
          reason: 'Created',
          message: 'Created the NginxIngressController.',
        });
        break;
      case 'update-controller': {
        const stored = await client.patch(controllers, write.target, write.patch, this.signal);
        const patch = controllerPatch(gateway, stored, this.snapshot.observation.facts.prunedPaths);
        // As a failure it backs off; as a success it would be due again at once, for ever.
        if (patch)
          throw new NotKept(
            `a webhook or the CRD undoes our attempt to ${describeWrite({ ...write, patch })}`,
          );
        break;
      }
      case 'delete-controller':
        await client.delete(controllers, write.target, this.signal);
        break;
      case 'delete-class':
        await client.delete(ingressClasses, write.target, this.signal);
        break;
    }
    this.made.push(describeWrite(write));
    return updated;
  }
}

class Outdated extends Error {}

class NotKept extends Error {}

/** The API server is there, and will not have it. */
function isRefusal(error: unknown): boolean {
  return error instanceof NotKept || (error instanceof ApiError && !hasStatus(error, 409, 429));
}
