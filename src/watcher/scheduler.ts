import type { Cause } from '../gateway/cause.js';
import type { Observation } from '../gateway/observation.js';
import type { StatusWrite } from '../gateway/writes.js';
import type { Failure } from '../queue/failures.js';
import { FairOrder, type Place } from '../queue/fair-order.js';
import { RETRY } from '../queue/retries.js';
import { backoffMs } from '../runtime/backoff.js';
import { Flag } from '../runtime/flag.js';
import type { TenantRule } from '../tenants/tenant-rule.js';
import { needsCurrentWorker, type Snapshot } from '../worker/snapshot.js';
import { type Line, Pacer, RoundRobin } from './lines.js';

/** How many fresh requests may wait in Redis, beyond those that the workers can run at once. Likewise background ones. */
export const WINDOW = 100;
/** How long a finished job's write gets to come back as an event, and a worker's retry timer to fire. */
const SETTLE_MS = 1000;
/** For a gateway whose jobs end well but change nothing. It is sent again twice before this starts. */
const NO_PROGRESS = { baseMs: 2000, maxMs: RETRY.maxMs };
/** "Reconcile now" takes turns as if it were a tenant, so it does not wait behind its own tenant's backlog. */
const MANUAL_GROUP = '\0manual';

interface Request {
  readonly name: string;
  snapshot: Snapshot;
  group: string;
  /** Found by a pass over all gateways, not by an event. It yields to fresh requests. */
  background: boolean;
  rule: TenantRule | undefined;
  /** Nothing is due any more, but the run that a user asked for is not over. */
  converged: boolean;
  /** Where it waits to be sent. Absent once it is sent. */
  line?: Line<Request>;
  /** Whether Redis may hold its snapshot or its failure. */
  stored: boolean;
  /** Once it is sent: when to ask Redis what has become of it. */
  checkAt: number;
  /** The `retryAt` of the last failure that we saw. */
  retryAt?: number;
  /** How often in a row it was sent again with no failure and no event to show for it. */
  losses: number;
}

export interface Batch {
  additions: ({ name: string; snapshot: Snapshot } & Place)[];
  /** Gateways whose snapshot and failure must leave Redis. */
  withdrawn: string[];
}

export interface SchedulerOptions {
  ruleOf: (tenant: string) => TenantRule | undefined;
  /** The gateway's request has gone from Redis. The answer is `put` or `settle`. */
  onLost: (name: string) => void;
}

/**
 * Knows which gateways of a cluster are due, and decides which of them go to Redis, and when. It does no I/O.
 *
 * A request is held (by a pause, a rate limit or old workers), then waits for a place in the window, and is sent.
 * It leaves the window when its job has ended. It stays here until its plan is empty, and is sent again if it has
 * neither a job nor a retry ahead. That one rule covers a flush, a failover, an outage and a dead worker.
 */
export class Scheduler {
  /** Set while `take` has something to give. */
  readonly hasWork = new Flag();
  readonly order = new FairOrder();
  /** Oldest first. */
  readonly #due = new Map<string, Request>();
  readonly #blocked = new Set<Request>();
  readonly #pacers = new Map<TenantRule, Pacer<Request>>();
  /** Two windows, so that a resync never takes the places of fresh requests. */
  readonly #fresh = { line: new RoundRobin<Request>(), window: new Set<Request>() };
  readonly #background = { line: new RoundRobin<Request>(), window: new Set<Request>() };
  /** Requests that have a place in the window, and a newer snapshot to send. */
  readonly #outdated = new Set<Request>();
  /** Requests that have left the window, and whose snapshot stays in Redis for a worker's retry. */
  readonly #retrying = new Set<Request>();
  readonly #withdrawn = new Set<string>();
  #workers = { concurrency: 0, outdated: false };
  /** The size of the windows after Redis has run out of memory. It grows back as requests finish. */
  #shrunkTo = Infinity;

  constructor(private readonly options: SchedulerOptions) {}

  get size(): number {
    return this.#due.size;
  }

  /** Requests that a tenant's policy, or a worker of an older version, keeps back. */
  get held(): number {
    return [...this.#pacers.values()].reduce((sum, { size }) => sum + size, this.#blocked.size);
  }

  /** Requests that only wait for a place in the window. */
  get waiting(): number {
    return this.#fresh.line.size + this.#background.line.size;
  }

  /** How long the oldest gateway has been due. A paused or capped tenant's wait says nothing about the queue. */
  get oldestMs(): number {
    for (const { rule, converged, snapshot } of this.#due.values())
      if (!converged && !rule?.paused && !rule?.rateLimit) return Math.max(0, Date.now() - snapshot.dueSince);
    return 0;
  }

  /** Whether workers run, and none of them is of version 0.1. */
  get workersAreCurrent(): boolean {
    return this.#workers.concurrency > 0 && !this.#workers.outdated;
  }

  isDue(name: string): boolean {
    return this.#due.get(name)?.converged === false;
  }

  /** Whether we mean Redis to hold something for this gateway. */
  isStored(name: string): boolean {
    return this.#due.get(name)?.stored ?? false;
  }

  /** Writes are due for this gateway. A request that still waits keeps its place, and gets the newer observation. */
  put(observation: Observation, cause: Cause, background: boolean, trusted?: StatusWrite): void {
    const { metadata, spec } = observation.gateway;
    const request = this.#due.get(metadata.name) ?? this.#newRequest(observation, cause);
    if (request.converged) {
      request.converged = false;
      request.snapshot.dueSince = Date.now();
      this.#due.delete(request.name);
    }
    this.#due.set(request.name, request);
    const manual = cause === 'manual' || (request.snapshot.cause === 'manual' && request.line !== undefined);
    const rule = this.options.ruleOf(spec.tenant);
    const { dueSince } = request.snapshot;
    request.snapshot = {
      observation,
      cause: manual ? 'manual' : cause,
      dueSince,
      tenantRate: rule?.rateLimit,
      trusted: manual ? undefined : trusted,
    };
    if (cause !== 'lost') request.losses = 0;

    const group = manual ? MANUAL_GROUP : spec.tenant;
    const hadTurn = request.rule === rule && request.line !== undefined && !this.#isHeld(request);
    if (group !== request.group || rule !== request.rule || (request.background && !background))
      this.#moveTo(request, undefined);
    // The snapshot in Redis carries the old rule.
    if (rule !== request.rule) this.#recall(request, true);
    request.group = group;
    request.rule = rule;
    request.background &&= background;
    this.#route(request, hadTurn);
  }

  /** Nothing is due for this gateway. `observation` is absent if the gateway is gone. */
  settle(name: string, observation: Observation | undefined, cause: Cause): void {
    const request = this.#due.get(name);
    if (!request) return;
    if (observation && request.snapshot.cause === 'manual' && (cause !== 'lost' || request.line)) {
      request.converged = true;
      request.snapshot.observation = observation;
      return;
    }
    this.#due.delete(name);
    this.#moveTo(request, undefined);
    // After a gateway event the old snapshot is harmless, as its conditional write would fail. So it can wait.
    this.#recall(request, cause !== 'gateway' || !observation);
  }

  /** The workers have changed. `outdated`: some are too old for the gateways of newer providers. */
  setWorkers(workers: { concurrency: number; outdated: boolean }): void {
    this.#workers = workers;
    for (const request of this.#due.values()) {
      if (this.#mustBlock(request) !== (request.line === this.#blocked)) this.#route(request, false);
      // A new worker may succeed where the others made no progress.
      if (request.losses > 0 && request.retryAt === undefined) request.checkAt = 0;
      request.losses = 0;
    }
    this.#signalWork();
  }

  /** What to write to Redis now. If that fails, pass it to `putBack`. */
  take(): Batch {
    const requests = [...this.#outdated];
    this.#outdated.clear();
    for (const { line, window } of [this.#fresh, this.#background]) {
      for (let next; window.size < this.#windowSize && (next = line.shift()); window.add(next))
        requests.push(next);
    }
    const checkAt = performance.now() + SETTLE_MS / 4;
    const additions = requests.map((request) => {
      const { name, snapshot, group, background } = request;
      request.line = undefined;
      request.stored = true;
      request.checkAt = checkAt;
      this.#retrying.delete(request);
      this.#withdrawn.delete(name);
      return { name, snapshot, ...this.order.place(name, group, background) };
    });
    const withdrawn = [...this.#withdrawn];
    this.#withdrawn.clear();
    this.hasWork.set(false);
    return { additions, withdrawn };
  }

  putBack({ additions, withdrawn }: Batch): void {
    for (const name of withdrawn) this.withdraw(name);
    for (const { name } of additions) {
      const request = this.#due.get(name);
      if (request && !request.line) this.#route(request, true);
    }
  }

  /** Has what Redis holds for this gateway removed, unless its request is sent first. */
  withdraw(name: string): void {
    if (!this.isStored(name)) this.#withdrawn.add(name);
    this.hasWork.set(true);
  }

  /** The sent requests that Redis should be asked about now. */
  toCheck(): string[] {
    const now = performance.now();
    const names = [];
    for (const { name, line, checkAt } of this.#due.values()) if (!line && checkAt <= now) names.push(name);
    return names;
  }

  /** Takes what Redis says about a sent request. True if its snapshot must be removed, to keep Redis small. */
  check(name: string, hasJob: boolean, failure: Failure | undefined): boolean {
    const request = this.#due.get(name);
    if (!request || request.line) return false;
    if (failure && failure.retryAt !== request.retryAt) {
      request.retryAt = failure.retryAt;
      // Counted from now by our own clock, since the worker's clock may be wrong.
      const delayMs = Math.min(failure.delayMs ?? failure.retryAt - Date.now(), RETRY.maxMs);
      return this.#rest(request, hasJob ? 0 : delayMs);
    }
    if (hasJob) return false;
    if (this.#hasPlace(request))
      return this.#rest(request, request.losses < 2 ? 0 : backoffMs(request.losses - 1, NO_PROGRESS));
    if (!failure) {
      request.retryAt = undefined;
      request.losses++;
    }
    request.checkAt = performance.now() + SETTLE_MS;
    this.options.onLost(name);
    return false;
  }

  /** Redis was full, and has been emptied. What was in it is sent again, through windows of half the size. */
  shrink(): void {
    const sent = [this.#fresh.window, this.#background.window, this.#retrying].flatMap((each) => [...each]);
    if (sent.length > 0) this.#shrunkTo = Math.max(1, Math.min(this.#windowSize, sent.length) / 2);
    for (const each of [this.#fresh.window, this.#background.window, this.#retrying]) each.clear();
    for (const request of sent) if (!this.#isHeld(request)) this.#route(request, true);
  }

  close(): void {
    for (const pacer of this.#pacers.values()) pacer.close();
  }

  get #windowSize(): number {
    return Math.floor(Math.min(this.#shrunkTo, WINDOW + this.#workers.concurrency));
  }

  #newRequest(observation: Observation, cause: Cause): Request {
    return {
      name: observation.gateway.metadata.name,
      snapshot: { observation, cause, dueSince: Date.now() },
      group: '',
      background: true,
      rule: undefined,
      converged: false,
      line: undefined,
      stored: false,
      checkAt: 0,
      retryAt: undefined,
      losses: 0,
    };
  }

  #isHeld({ line }: Request): boolean {
    return line === this.#blocked || line instanceof Pacer;
  }

  #hasPlace(request: Request): boolean {
    return this.#fresh.window.has(request) || this.#background.window.has(request);
  }

  #mustBlock({ rule, snapshot }: Request): boolean {
    return Boolean(rule?.paused) || (this.#workers.outdated && needsCurrentWorker(snapshot.observation));
  }

  /** Puts a request into the line where it belongs. `hadTurn`: its tenant's rate limit has let it through. */
  #route(request: Request, hadTurn: boolean): void {
    if (this.#mustBlock(request)) {
      this.#moveTo(request, this.#blocked);
      this.#recall(request, true);
    } else if (request.rule?.rateLimit && !hadTurn) {
      // Its turn may be far off, and other tenants must not lack a place until then.
      this.#leaveWindow(request);
      this.#moveTo(request, this.#pacerOf(request.rule));
    } else {
      const { line } = request.background ? this.#background : this.#fresh;
      this.#moveTo(request, this.#hasPlace(request) ? this.#outdated : line);
      this.#signalWork();
    }
  }

  #moveTo(request: Request, line: Line<Request> | undefined): void {
    if (request.line === line) return;
    request.line?.delete(request);
    request.line = line;
    line?.add(request);
  }

  #pacerOf(rule: TenantRule): Pacer<Request> {
    const known = this.#pacers.get(rule);
    if (known) return known;
    // An edited policy has a new rule, and leaves its old pacer empty.
    for (const [other, pacer] of this.#pacers) {
      if (pacer.size > 0) continue;
      pacer.close();
      this.#pacers.delete(other);
    }
    const pacer = new Pacer<Request>(rule, (request) => this.#route(request, true));
    this.#pacers.set(rule, pacer);
    return pacer;
  }

  /** Takes a request out of Redis. A job that is left there finds no snapshot, and does nothing. */
  #recall(request: Request, urgent: boolean): void {
    this.#leaveWindow(request);
    this.#retrying.delete(request);
    if (!request.stored) return;
    request.stored = false;
    this.#withdrawn.add(request.name);
    if (urgent) this.hasWork.set(true);
  }

  /** The request's job has run. Its event or its retry gets `delayMs`, and a little more, to arrive. */
  #rest(request: Request, delayMs: number): boolean {
    this.#leaveWindow(request);
    request.checkAt = performance.now() + delayMs + SETTLE_MS;
    if (this.#retrying.size < this.#windowSize) this.#retrying.add(request);
    return !this.#retrying.has(request);
  }

  #leaveWindow(request: Request): void {
    if (!this.#fresh.window.delete(request) && !this.#background.window.delete(request)) return;
    // Slowly, by two for each full window, so that Redis is not full again at once.
    this.#shrunkTo += 2 / this.#shrunkTo;
    this.#signalWork();
  }

  #signalWork(): void {
    const size = this.#windowSize;
    const canSend = ({ line, window }: { line: { size: number }; window: Set<Request> }): boolean =>
      line.size > 0 && window.size < size;
    if (this.#outdated.size > 0 || canSend(this.#fresh) || canSend(this.#background)) this.hasWork.set(true);
  }
}
