import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Cluster } from '../clusters/fleet.js';
import type { Cause } from '../gateway/cause.js';
import { nextDeadline } from '../providers/providers.js';
import { untilAborted } from '../runtime/lifecycle.js';
import type { TenantPolicies } from '../tenants/tenant-policies.js';
import type { ClusterCache } from './cluster-cache.js';
import { type Evaluation, GatewayController } from './controller.js';
import { Deadlines } from './deadlines.js';
import { DryRunLog } from './dry-run.js';
import { Outbox, type OutboxOptions } from './outbox.js';
import { ReadinessEvents } from './readiness-events.js';
import { Scheduler } from './scheduler.js';

/** How many gateways a pass plans before it lets fresh events in. */
const PASS_CHUNK = 100;

export interface DispatcherOptions extends Pick<OutboxOptions, 'rateLimit' | 'onAdded' | 'readWorkers'> {
  onEvaluated?: (evaluation: Evaluation) => void;
}

type Policies = Pick<TenantPolicies, 'ruleOf' | 'ruleChanges' | 'started' | 'startsAndStops'>;

/** The leader's work for one synced cluster: it passes each event to the controller of the gateway's tenant. */
export class Dispatcher {
  readonly scheduler: Scheduler;
  /** Absent in a dry run. */
  readonly outbox: Outbox | undefined;
  readonly #observer: ReadinessEvents | DryRunLog | undefined;
  readonly #defaultController: GatewayController;
  readonly #tenantControllers = new Map<string, GatewayController>();
  readonly #deadlines = new Deadlines((name) => this.#evaluate(name, 'deadline', false));

  constructor(
    private readonly cluster: Cluster,
    private readonly cache: ClusterCache,
    private readonly policies: Policies,
    private readonly options: DispatcherOptions,
  ) {
    const { queue, mode, events, log } = cluster;
    this.scheduler = new Scheduler({
      ruleOf: (tenant) => policies.ruleOf(tenant),
      onLost: (name) => this.#evaluate(name, 'lost', true),
    });
    const { namespace } = cache.options;
    const onAsked = (name: string): void => this.reconcileNow(name);
    this.outbox = queue && new Outbox(this.scheduler, queue, { ...options, namespace, onAsked, log });
    if (!queue) this.#observer = new DryRunLog(log);
    else if (mode === 'full')
      this.#observer = new ReadinessEvents(events, cache.informers.gateways.collection);
    this.#defaultController = this.#newController();
  }

  /** Has a worker read the gateway's live objects, even if nothing seems due. */
  reconcileNow(name: string): void {
    this.#evaluate(name, 'manual', false);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { cache, policies } = this;
    for (const tenant of policies.started) this.#followPolicy(tenant, signal);
    policies.startsAndStops.add((tenant) => this.#followPolicy(tenant, signal), signal);
    policies.ruleChanges.add((tenant) => void this.#pass('policy', signal, tenant), signal);
    cache.requests.add((name, cause) => this.#evaluate(name, cause, cause === 'resync'), signal);
    cache.invalidations.add((cause) => void this.#pass(cause, signal), signal);
    void this.#pass('start', signal);
    await (this.outbox?.run(signal) ?? untilAborted(signal));
    const parts = [
      this.#defaultController,
      ...this.#tenantControllers.values(),
      this.#deadlines,
      this.scheduler,
    ];
    for (const part of parts) part.close();
  }

  #followPolicy(tenant: string, signal: AbortSignal): void {
    const running = this.#tenantControllers.get(tenant);
    if (this.policies.started.has(tenant)) {
      this.#tenantControllers.set(tenant, running ?? this.#newController());
    } else if (running) {
      running.close();
      this.#tenantControllers.delete(tenant);
      // The default controller takes over any repair that the tenant's own had put off.
      void this.#pass('policy', signal, tenant);
    }
  }

  /** Plans every gateway, or every gateway of one tenant. */
  async #pass(cause: Cause, signal: AbortSignal, tenant?: string): Promise<void> {
    const names = this.cache.names().filter((name) => !tenant || this.cache.tenantOf(name) === tenant);
    // These passes bring no news for a gateway that is due already, and must not cut its back-off short.
    const skipsDue = cause === 'start' || cause === 'resync';
    for (const [at, name] of names.entries()) {
      if (at % PASS_CHUNK === PASS_CHUNK - 1) await yieldToEvents();
      if (signal.aborted) return;
      if (!skipsDue || !this.scheduler.isDue(name)) this.#evaluate(name, cause, true);
    }
  }

  #evaluate(name: string, cause: Cause, background: boolean): void {
    const controller = this.#tenantControllers.get(this.cache.tenantOf(name) ?? '');
    (controller ?? this.#defaultController).evaluate(name, cause, background);
  }

  #newController(): GatewayController {
    const onEvaluated = (evaluation: Evaluation): void => {
      const { name, cause, observation, writes } = evaluation;
      this.#deadlines.set(name, observation && nextDeadline(observation));
      const paused = observation && this.policies.ruleOf(observation.gateway.spec.tenant)?.paused;
      if (!paused) this.#observer?.note(evaluation);
      // A write that does not stick may mean that the CRD has changed, and we may lack the right to watch CRDs.
      if (cause === 'lost' && writes.length > 0) this.cache.schema.markStale();
      this.options.onEvaluated?.(evaluation);
    };
    return new GatewayController(this.cache, this.scheduler, { log: this.cluster.log, onEvaluated });
  }
}
