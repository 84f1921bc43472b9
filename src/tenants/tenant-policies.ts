import equal from 'fast-deep-equal';
import type { KubeClient } from '../kube/client.js';
import type { Verdict } from '../kube/conditions.js';
import { hasStatus } from '../kube/errors.js';
import { setFinalizer } from '../kube/finalizers.js';
import type { Informer } from '../kube/informer.js';
import { messageOf } from '../runtime/errors.js';
import { Flag } from '../runtime/flag.js';
import { repeat } from '../runtime/lifecycle.js';
import { Listeners } from '../runtime/listeners.js';
import type { Log } from '../runtime/log.js';
import { Supervisor } from '../runtime/supervisor.js';
import { isPausedBy, POLICIES, POLICY_FINALIZER, type TenantPolicy } from './policy.js';
import { type Match, policyStatus, runningVerdict } from './policy-status.js';
import { TenantRule } from './tenant-rule.js';

/** An API server that has just started refuses everybody for a moment. */
const REFUSAL_PATIENCE_MS = 2000;
const MATCH_EVERY_MS = 2000;

export interface TenantPoliciesOptions {
  dryRun: boolean;
  log: Log;
  /** The tenants that have a gateway in any cluster, and whether every cluster is listed. */
  tenantsInUse: () => { tenants: Set<string>; complete: boolean };
}

/** Knows each tenant's rule. On the leader it also starts each policy's controller, and keeps its finalizer and status. */
export class TenantPolicies {
  /** Set once we know every policy, or that there can be none. Writing earlier could break a pause. */
  readonly known = new Flag();
  /** A tenant whose `ruleOf` has changed. */
  readonly ruleChanges = new Listeners<[tenant: string]>();
  /** The tenants whose own controller is to run. The default controller serves the others. */
  readonly started = new Set<string>();
  /** A tenant that has joined or left `started`. */
  readonly startsAndStops = new Listeners<[tenant: string]>();
  readonly #rules = new Map<string, TenantRule>();
  /** For each started tenant: set when its finalizer or status may need writing. */
  readonly #outdated = new Map<string, Flag>();
  readonly #matches = new Map<string, Match>();

  constructor(
    private readonly client: KubeClient,
    private readonly informer: Informer<TenantPolicy>,
    private readonly options: TenantPoliciesOptions,
  ) {
    let refusedSince: number | undefined;
    informer.stateChanges.add(() => {
      const now = performance.now();
      refusedSince = hasStatus(informer.problem.error, 403) ? (refusedSince ?? now) : undefined;
      const mayPass = refusedSince !== undefined && now - refusedSince < REFUSAL_PATIENCE_MS;
      if (informer.synced || (informer.unavailable && !mayPass)) this.known.set(true);
    });
    informer.changes.add(({ old, current }) =>
      this.#updateRule((current ?? old)?.metadata.name ?? '', current),
    );
  }

  /** It comes from the policy's spec alone, so a pause or a cap holds even if the tenant's controller cannot start. */
  ruleOf(tenant: string): TenantRule | undefined {
    return this.#rules.get(tenant);
  }

  /** For the leader alone. */
  async run(signal: AbortSignal): Promise<void> {
    const supervisor = new Supervisor<unknown>({
      run: (tenant, _version, scope) => this.#follow(tenant, scope),
      onFailure: (tenant, error) =>
        this.options.log.warn(`cannot apply the TenantPolicy: ${messageOf(error)}`, { tenant }),
    });
    const update = (tenant: string): void => {
      const { uid, generation, deletionTimestamp } = this.informer.get(tenant)?.metadata ?? {};
      if (uid) supervisor.start(tenant, [uid, generation, deletionTimestamp]);
      else void supervisor.stop(tenant);
      this.#outdated.get(tenant)?.set(true);
    };
    this.informer.changes.add(({ old, current }) => update((current ?? old)?.metadata.name ?? ''), signal);
    for (const { metadata } of this.informer.values()) update(metadata.name);
    await repeat(MATCH_EVERY_MS, signal, () => this.#updateMatches());
    await supervisor.close();
    this.#matches.clear();
  }

  #updateRule(tenant: string, policy: TenantPolicy | undefined): void {
    const inForce = policy && !policy.metadata.deletionTimestamp;
    const rule = inForce ? new TenantRule(isPausedBy(policy), policy.spec?.rateLimit) : undefined;
    if (equal(rule, this.#rules.get(tenant))) return;
    if (rule) this.#rules.set(tenant, rule);
    else this.#rules.delete(tenant);
    this.ruleChanges.emit(tenant);
  }

  #updateMatches(): void {
    for (const tenant of this.#matches.keys()) if (!this.#rules.has(tenant)) this.#matches.delete(tenant);
    if (this.#rules.size === 0) return;
    const { tenants, complete } = this.options.tenantsInUse();
    for (const tenant of this.#rules.keys()) {
      const match = tenants.has(tenant) || (complete ? false : undefined);
      if (match !== this.#matches.get(tenant)) this.#outdated.get(tenant)?.set(true);
      this.#matches.set(tenant, match);
    }
  }

  async #follow(tenant: string, signal: AbortSignal): Promise<void> {
    const policy = this.informer.get(tenant);
    if (!policy) return;
    if (policy.metadata.deletionTimestamp) {
      // The default controller has the tenant's gateways back by now.
      await this.#finalize(policy, false, signal);
      return;
    }
    if (!this.#matches.has(tenant)) this.#updateMatches();
    const outdated = new Flag();
    this.#outdated.set(tenant, outdated);
    try {
      await this.#start(policy, signal);
      // This also mends a finalizer or a status that somebody else changes.
      for (await outdated.untilSet(signal); !signal.aborted; await outdated.untilSet(signal)) {
        outdated.set(false);
        await this.#finalize(policy, true, signal);
        await this.#report(policy, runningVerdict(policy), signal);
      }
    } finally {
      this.#outdated.delete(tenant);
      if (this.started.delete(tenant)) this.startsAndStops.emit(tenant);
    }
  }

  async #start(policy: TenantPolicy, signal: AbortSignal): Promise<void> {
    let finalizerIsNew = false;
    try {
      finalizerIsNew = await this.#finalize(policy, true, signal);
      await this.#report(policy, runningVerdict(policy), signal);
      this.started.add(policy.metadata.name);
      this.startsAndStops.emit(policy.metadata.name);
    } catch (error) {
      if (signal.aborted) return;
      // Failures from here on are ignored: the first one is the one to report.
      if (finalizerIsNew) await this.#finalize(policy, false, signal).catch(() => undefined);
      const message = `The tenant's controller cannot start: ${messageOf(error)}`;
      await this.#report(policy, { holds: false, reason: 'StartFailed', message }, signal).catch(
        () => undefined,
      );
      throw error;
    }
  }

  async #finalize(policy: TenantPolicy, present: boolean, signal: AbortSignal): Promise<boolean> {
    return (
      !this.options.dryRun &&
      setFinalizer(this.client, POLICIES, policy, { finalizer: POLICY_FINALIZER, present }, signal)
    );
  }

  async #report({ metadata }: TenantPolicy, ready: Verdict, signal: AbortSignal): Promise<void> {
    const latest = this.options.dryRun ? undefined : await this.client.get(POLICIES, metadata.name, signal);
    if (latest?.metadata.uid !== metadata.uid) return;
    const status = policyStatus(
      latest,
      metadata.generation,
      ready,
      this.#matches.get(metadata.name),
      new Date(),
    );
    if (equal(latest.status, status)) return;
    await this.client.patch(POLICIES, latest, { status }, signal, 'status').catch((error: unknown) => {
      if (!hasStatus(error, 404, 409)) throw error; // The edit that came first brings us back here.
    });
  }
}
