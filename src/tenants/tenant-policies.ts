import equal from 'fast-deep-equal';
import type { KubeClient } from '../kube/client.js';
import { type Verdict, withCondition } from '../kube/conditions.js';
import { hasStatus } from '../kube/errors.js';
import { setFinalizer } from '../kube/finalizers.js';
import type { Informer } from '../kube/informer.js';
import { messageOf } from '../runtime/errors.js';
import { Flag } from '../runtime/flag.js';
import { untilAborted } from '../runtime/lifecycle.js';
import { Listeners } from '../runtime/listeners.js';
import type { Log } from '../runtime/log.js';
import { Supervisor } from '../runtime/supervisor.js';
import { POLICIES, POLICY_FINALIZER, type TenantPolicy } from './policy.js';
import { TenantRule } from './tenant-gate.js';

/** An API server that has just started refuses everybody for a moment. */
const REFUSAL_PATIENCE_MS = 2000;

/** Runs a controller's rule for each TenantPolicy, and keeps the policy's finalizer and status. */
export class TenantPolicies {
  /** A tenant whose `governs` or `ruleOf` may have changed. */
  readonly changes = new Listeners<[tenant: string]>();
  /** Set once we know every policy, or that there can be none. Writing earlier could break a pause. */
  readonly known = new Flag();
  readonly #rules = new Map<string, TenantRule>();
  readonly #failed = new Set<string>();

  constructor(
    private readonly client: KubeClient,
    private readonly informer: Informer<TenantPolicy>,
    private readonly options: { dryRun: boolean; log: Log },
  ) {
    let refusedSince: number | undefined;
    informer.stateChanges.add(() => {
      const now = performance.now();
      refusedSince = hasStatus(informer.problem.error, 403) ? (refusedSince ?? now) : undefined;
      const mayPass = refusedSince !== undefined && now - refusedSince < REFUSAL_PATIENCE_MS;
      if (informer.synced || (informer.unavailable && !mayPass)) this.known.set(true);
    });
  }

  /** Whether the default controller must leave this tenant alone. A pause holds even if its controller cannot start. */
  governs(tenant: string): boolean {
    const policy = this.informer.get(tenant);
    if (!policy || policy.metadata.deletionTimestamp) return false;
    return !this.#failed.has(tenant) || this.isPaused(tenant);
  }

  isPaused(tenant: string): boolean {
    const policy = this.informer.get(tenant);
    return Boolean(policy?.spec?.paused) && !policy?.metadata.deletionTimestamp;
  }

  /** Present while the tenant's own controller is to run. */
  ruleOf(tenant: string): TenantRule | undefined {
    return this.governs(tenant) ? this.#rules.get(tenant) : undefined;
  }

  tenants(): string[] {
    return Array.from(this.informer.values(), ({ metadata }) => metadata.name);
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
      if (!uid) this.#failed.delete(tenant);
      this.changes.emit(tenant);
    };
    this.informer.changes.add(({ old, current }) => update((current ?? old)?.metadata.name ?? ''), signal);
    this.tenants().forEach(update);
    await untilAborted(signal);
    await supervisor.close();
    this.#failed.clear();
  }

  async #follow(tenant: string, signal: AbortSignal): Promise<void> {
    const policy = this.informer.get(tenant);
    if (!policy) return;
    if (policy.metadata.deletionTimestamp) {
      // The default controller has its gateways back by now.
      await this.#finalize(policy, false, signal);
      return;
    }
    const rule = new TenantRule(policy.spec?.paused ?? false, policy.spec?.rateLimit);
    const edited = new Flag();
    this.informer.changes.add(({ current }) => current?.metadata.name === tenant && edited.set(true), signal);
    try {
      await this.#start(policy, rule, signal);
      // Mends a finalizer or a status that somebody else changes.
      for (await edited.untilSet(signal); !signal.aborted; await edited.untilSet(signal)) {
        edited.set(false);
        await this.#finalize(policy, true, signal);
        await this.#report(policy, verdictOn(rule), signal);
      }
    } finally {
      this.#setRule(tenant, undefined);
    }
  }

  async #start(policy: TenantPolicy, rule: TenantRule, signal: AbortSignal): Promise<void> {
    const tenant = policy.metadata.name;
    let finalizerIsNew = false;
    try {
      finalizerIsNew = await this.#finalize(policy, true, signal);
      this.#failed.delete(tenant);
      this.#setRule(tenant, rule);
      await this.#report(policy, verdictOn(rule), signal);
    } catch (error) {
      if (signal.aborted) return;
      this.#failed.add(tenant);
      this.#setRule(tenant, undefined);
      // Here and below, the first failure is the one to report.
      if (finalizerIsNew) await this.#finalize(policy, false, signal).catch(() => undefined);
      const verdict = {
        holds: false,
        reason: 'StartFailed',
        message: `The tenant's controller cannot start: ${messageOf(error)}`,
      };
      await this.#report(policy, verdict, signal).catch(() => undefined);
      throw error;
    }
  }

  #setRule(tenant: string, rule: TenantRule | undefined): void {
    if (rule) this.#rules.set(tenant, rule);
    else this.#rules.delete(tenant);
    this.changes.emit(tenant);
  }

  async #finalize(policy: TenantPolicy, present: boolean, signal: AbortSignal): Promise<boolean> {
    return (
      !this.options.dryRun &&
      setFinalizer(this.client, POLICIES, policy, { finalizer: POLICY_FINALIZER, present }, signal)
    );
  }

  async #report({ metadata }: TenantPolicy, verdict: Verdict, signal: AbortSignal): Promise<void> {
    const latest = this.options.dryRun ? undefined : await this.client.get(POLICIES, metadata.name, signal);
    if (latest?.metadata.uid !== metadata.uid) return;
    const conditions = withCondition(
      latest.status?.conditions ?? [],
      'Ready',
      verdict,
      metadata.generation,
      new Date(),
    );
    const status = { conditions, observedGeneration: metadata.generation };
    if (equal(latest.status, status)) return;
    await this.client.patch(POLICIES, latest, { status }, signal, 'status').catch((error: unknown) => {
      if (!hasStatus(error, 404, 409)) throw error; // The edit that came first brings us back here.
    });
  }
}

function verdictOn({ paused, rateLimit }: TenantRule): Verdict {
  if (paused)
    return {
      holds: true,
      reason: 'Paused',
      message: "The tenant's controller holds every write until spec.paused is unset.",
    };
  const cap = rateLimit === undefined ? '' : `, at up to ${rateLimit} reconciles a second`;
  return { holds: true, reason: 'Running', message: `The tenant's controller is running${cap}.` };
}
