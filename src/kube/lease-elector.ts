import { Flag } from '../runtime/flag.js';
import { newScope, scoped, withDeadline } from '../runtime/lifecycle.js';
import type { Log } from '../runtime/log.js';
import { Problem } from '../runtime/problem.js';
import type { KubeClient } from './client.js';
import { hasStatus, UnreachableError } from './errors.js';
import type { Collection, KubeObject } from './objects.js';
import { StartupCheck } from './startup-check.js';

export interface LeaseTiming {
  /** How long others wait for a Lease that has stopped changing. */
  durationMs: number;
  /** How long we go on leading without a renewal. Shorter, so that we stop before another starts. */
  renewDeadlineMs: number;
  renewMs: number;
  /** How often a standby looks. */
  pollMs: number;
}

export interface ElectorOptions {
  namespace: string;
  name: string;
  identity: string;
  log: Log;
  timing?: LeaseTiming;
}

interface Lease extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    leaseTransitions?: number;
    renewTime?: string;
  };
}

const TIMING: LeaseTiming = { durationMs: 15_000, renewDeadlineMs: 10_000, renewMs: 2000, pollMs: 1000 };
const RELEASE_DEADLINE_MS = 2000;

/** Leader election on a Lease. Expiry is timed on our own monotonic clock, so clocks need not agree. */
export class LeaseElector {
  readonly leading = new Flag();
  readonly problem: Problem;
  readonly #leases: Collection<Lease>;
  readonly #timing: LeaseTiming;
  readonly #actNow = new Flag();
  #seen: Lease | undefined;
  #seenAt = -Infinity;
  #changedAt = 0;
  #stepDown: NodeJS.Timeout | undefined;
  #stepDownAt = 0;
  #mayHold = false;
  /** Added to the Lease's duration and to our deadline, so that a slow API server does not cost us the Lease. */
  #slackMs = 0;
  #makingWay = (): boolean => false;

  constructor(
    private readonly client: KubeClient,
    private readonly options: ElectorOptions,
  ) {
    const { namespace, log, timing = TIMING } = options;
    this.#leases = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases', namespace };
    this.#timing = timing;
    this.problem = new Problem(log, 'leader election');
  }

  /** Who led when we last looked. */
  get holder(): string | undefined {
    return this.#seen?.spec?.holderIdentity || undefined;
  }

  /** The Lease's metadata when we last looked. */
  get metadata(): KubeObject['metadata'] | undefined {
    return this.#seen?.metadata;
  }

  /** Whether `holder` may be out of date: the Lease has not been read or written within the renew deadline. */
  get holderIsStale(): boolean {
    return performance.now() - this.#seenAt > this.#timing.renewDeadlineMs + this.#slackMs;
  }

  /**
   * Stops leading at once, releases the Lease, and does not campaign for `period`: so many milliseconds,
   * or whenever the function returns true. `holder` stays current meanwhile. A later call replaces the period.
   */
  makeWay(period: number | (() => boolean)): void {
    const calledAt = performance.now();
    this.#makingWay = typeof period === 'number' ? () => performance.now() - calledAt < period : period;
    if (this.#makingWay()) this.#follow();
    this.#actNow.set(true);
  }

  async run(signal: AbortSignal): Promise<void> {
    const startup = new StartupCheck();
    try {
      while (!signal.aborted) {
        const startedAt = performance.now();
        this.#actNow.set(false);
        try {
          await this.#campaign(signal);
          startup.worked();
          this.problem.clear();
        } catch (error) {
          if (!signal.aborted) this.#failed(error, startup.failed(error));
        }
        // Counted from the start of the renewal, so that a slow answer does not delay the next one.
        const renewInMs = Math.max(0, startedAt + this.#timing.renewMs - performance.now());
        const settled = this.leading.value && !this.problem.error;
        await this.#actNow.untilSet(signal, settled ? renewInMs : this.#timing.pollMs);
      }
    } finally {
      this.#follow();
      await within(RELEASE_DEADLINE_MS, newScope().signal, (call) => this.#releaseAtStop(call)).catch(() =>
        this.options.log.debug('could not release the Lease; it will expire'),
      );
    }
  }

  async #campaign(signal: AbortSignal): Promise<void> {
    if (this.#makingWay()) this.#follow();
    if (this.leading.value && this.#seen && (await this.#claim(this.#seen, signal))) return;
    const lease = await this.#ask(signal, (call) => this.client.get(this.#leases, this.options.name, call));
    const durationMs = (lease?.spec?.leaseDurationSeconds ?? 0) * 1000 || this.#timing.durationMs;
    const expired = performance.now() - this.#changedAt > durationMs;
    const ours = this.holder === this.options.identity;
    if (!this.#makingWay() && (!this.holder || ours || expired)) {
      await this.#claim(lease, signal);
      return;
    }
    this.#follow();
    if (lease && ours) await this.#ask(signal, (call) => this.#release(lease, call));
  }

  /** False if somebody else wrote first. */
  async #claim(lease: Lease | undefined, signal: AbortSignal): Promise<boolean> {
    const { name, identity, log } = this.options;
    const leadUntil = performance.now() + this.#timing.renewDeadlineMs + this.#slackMs;
    const now = new Date().toISOString().replace('Z', '000Z');
    const takeover = lease?.spec?.holderIdentity !== identity && {
      acquireTime: now,
      leaseTransitions: lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0,
    };
    const leaseDurationSeconds = Math.ceil((this.#timing.durationMs + this.#slackMs) / 1000);
    const spec = { holderIdentity: identity, leaseDurationSeconds, renewTime: now, ...takeover };
    this.#mayHold = true;
    // This write may shorten the Lease even if we never get its answer.
    if (this.leading.value && leadUntil < this.#stepDownAt) this.#leadUntil(leadUntil);
    try {
      await this.#ask(signal, (call) =>
        lease
          ? this.client.patch(this.#leases, lease, { spec }, call)
          : this.client.create(this.#leases, { metadata: { name }, spec }, call),
      );
    } catch (error) {
      if (hasStatus(error, 409) || (lease && hasStatus(error, 404))) return false;
      throw error;
    }
    if (performance.now() >= leadUntil || this.#makingWay()) return false;
    this.#leadUntil(leadUntil);
    if (!this.leading.value) log.info('became the leader', { identity });
    this.leading.set(true);
    return true;
  }

  /** Makes one call that returns the Lease, and notes the Lease and how long the answer took. */
  async #ask(
    signal: AbortSignal,
    call: (signal: AbortSignal) => Promise<Lease | undefined>,
  ): Promise<Lease | undefined> {
    const sentAt = performance.now();
    const { renewDeadlineMs } = this.#timing;
    const lease = await within(renewDeadlineMs + this.#slackMs, signal, call);
    this.#seenAt = performance.now();
    // A term must cover two round trips: the one that starts it, and the one that renews it.
    this.#slackMs = 2 * Math.min(renewDeadlineMs, Math.floor((this.#seenAt - sentAt) / 1000) * 1000);
    const { renewTime, holderIdentity } = this.#seen?.spec ?? {};
    if (lease?.spec?.renewTime !== renewTime || lease?.spec?.holderIdentity !== holderIdentity) {
      this.#changedAt = this.#seenAt;
    }
    this.#seen = lease;
    return lease;
  }

  #leadUntil(time: number): void {
    clearTimeout(this.#stepDown);
    this.#stepDownAt = time;
    this.#stepDown = setTimeout(() => this.#follow(), time - performance.now());
  }

  #follow(): void {
    clearTimeout(this.#stepDown);
    if (this.leading.value) this.options.log.info('stopped leading');
    this.leading.set(false);
  }

  #failed(error: unknown, mayBeFatal: boolean): void {
    const { namespace } = this.options;
    const missing = `waiting for the namespace ${namespace}, which holds the Lease; run "kubectl create namespace ${namespace}"`;
    const quiet = mayBeFatal || error instanceof UnreachableError;
    this.problem.report(hasStatus(error, 404) ? new Error(missing) : error, quiet ? 'debug' : 'warn');
  }

  #release(lease: Lease, signal: AbortSignal): Promise<Lease> {
    return this.client.patch(this.#leases, lease, { spec: { holderIdentity: null } }, signal);
  }

  /** Reads the Lease first, since a claim that the stop cancelled may have been written all the same. */
  async #releaseAtStop(signal: AbortSignal): Promise<void> {
    if (!this.#mayHold) return;
    const lease = await this.client.get(this.#leases, this.options.name, signal);
    if (lease?.spec?.holderIdentity === this.options.identity) await this.#release(lease, signal);
  }
}

function within<T>(ms: number, parent: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  return scoped(parent, (signal) =>
    withDeadline(work(signal), ms, 'the API server, asked for the Lease,', signal),
  );
}
