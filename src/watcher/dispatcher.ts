import type { ClusterCache } from './cluster-cache.js';
import { type Evaluation, GatewayController } from './controller.js';
import { DryRunLog } from './dry-run.js';
import { ReadinessEvents } from './readiness-events.js';
import { Outbox, type RequestSink } from '../queue/outbox.js';
import { messageOf } from '../runtime/errors.js';
import { runTogether } from '../runtime/lifecycle.js';
import type { Cluster } from '../clusters/fleet.js';
import { Supervisor } from '../runtime/supervisor.js';
import { TenantGate, type TenantRule } from '../tenants/tenant-gate.js';
import type { TenantPolicies } from '../tenants/tenant-policies.js';
import { TenantViews } from './tenant-views.js';

export interface DispatcherOptions {
  /** Given, it overrides the workers' own limits. */
  rateLimit: number | undefined;
  onAdded: (count: number) => void;
  onEvaluated: (evaluation: Evaluation) => void;
}

const NOWHERE: RequestSink = { put: () => undefined, withdraw: () => undefined };

/** The leader's work for one synced cluster: the default controller, each tenant's own, and their outbox. */
export class Dispatcher {
  readonly #outbox: Outbox | undefined;
  readonly #observer: ReadinessEvents | DryRunLog | undefined;
  readonly #gates = new Set<TenantGate>();
  /** Those that are meant to keep up: a paused or capped tenant's wait says nothing about the queue. */
  readonly #controllers = new Set<GatewayController>();

  constructor(
    private readonly cluster: Cluster,
    private readonly cache: ClusterCache,
    private readonly policies: TenantPolicies,
    private readonly options: DispatcherOptions,
  ) {
    const { queue, mode, events, log } = cluster;
    this.#outbox = queue && new Outbox(queue, { ...options, log });
    if (!queue) this.#observer = new DryRunLog(log);
    else if (mode === 'full')
      this.#observer = new ReadinessEvents(events, cache.informers.gateways.collection);
  }

  get problem(): string | undefined {
    return this.#outbox?.problem;
  }

  /** Requests that tenant policies keep outside the queue. */
  get held(): number {
    return [...this.#gates].reduce((sum, gate) => sum + gate.held, 0);
  }

  /** How long the oldest due gateway has waited. */
  get oldestMs(): number {
    const now = Date.now();
    return Math.max(
      0,
      ...[...this.#controllers].map((controller) => now - (controller.oldestDueSince ?? now)),
    );
  }

  run(parent: AbortSignal): Promise<void> {
    return runTogether(parent, [
      (signal) => this.#runControllers(signal),
      async (signal) => this.#outbox?.run(signal),
    ]);
  }

  async #runControllers(signal: AbortSignal): Promise<void> {
    const views = new TenantViews(this.cache, (tenant) => this.policies.governs(tenant), signal);
    const tenants = new Supervisor<TenantRule>({
      run: (tenant, rule, scope) => this.#runController(views, tenant, rule, scope),
      onFailure: (tenant, error) =>
        this.cluster.log.error(`the tenant's controller failed: ${messageOf(error)}`, { tenant }),
    });
    const follow = (tenant: string): void => {
      const rule = this.policies.ruleOf(tenant);
      if (rule) tenants.start(tenant, rule);
      else void tenants.stop(tenant);
    };
    this.policies.tenants().forEach(follow);
    const governed = new Set(this.policies.tenants().filter((tenant) => this.policies.governs(tenant)));
    this.policies.changes.add((tenant) => {
      follow(tenant);
      // Most changes move no gateway, and looking costs a pass over all of them.
      if (governed.has(tenant) === this.policies.governs(tenant)) return;
      if (!governed.delete(tenant)) governed.add(tenant);
      views.reassign();
    }, signal);
    await this.#runController(views, undefined, undefined, signal).finally(() => tenants.close());
  }

  async #runController(
    views: TenantViews,
    tenant: string | undefined,
    rule: TenantRule | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    const sink = this.#outbox ?? NOWHERE;
    const gate = rule && new TenantGate(rule, sink);
    const controller = new GatewayController(views.open(tenant, signal), gate ?? sink, {
      namespace: this.cache.options.namespace,
      tenantRate: rule?.rateLimit,
      log: this.cluster.log,
      onEvaluated: (evaluation) => {
        if (!rule?.paused) this.#observer?.note(evaluation);
        // A write that does not stick may mean a new CRD, where we may not watch those.
        if (evaluation.cause === 'lost') this.cache.schema.markStale();
        this.options.onEvaluated(evaluation);
      },
    });
    if (gate) this.#gates.add(gate);
    if (!rule?.paused && !rule?.rateLimit) this.#controllers.add(controller);
    await Promise.all([controller.run(signal), gate?.run(signal)]);
    if (gate) this.#gates.delete(gate);
    this.#controllers.delete(controller);
  }
}
