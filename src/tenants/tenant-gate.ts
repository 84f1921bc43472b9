import type { DueRequest, RequestSink } from '../queue/outbox.js';
import { keyOf, type NamespacedName } from '../queue/request.js';
import { Flag } from '../runtime/flag.js';
import { sleep } from '../runtime/lifecycle.js';

/** Timers fire late. Turns this far in the past are still given, or high rates would not be reached. */
const CATCH_UP_MS = 10;

/** What a policy asks for. One rule serves the tenant in every cluster, so they share its turns. */
export class TenantRule {
  #nextTurnAt = 0;

  constructor(
    readonly paused: boolean,
    readonly rateLimit: number | undefined,
  ) {}

  async turn(signal: AbortSignal): Promise<void> {
    const now = performance.now();
    const at = Math.max(now - CATCH_UP_MS, this.#nextTurnAt);
    this.#nextTurnAt = at + 1000 / (this.rateLimit ?? Infinity);
    if (at > now) await sleep(at - now, signal);
  }
}

/** Keeps a paused or capped tenant's requests outside the work queue, where they would hold up others. */
export class TenantGate implements RequestSink {
  readonly #held = new Map<string, DueRequest>();
  readonly #holding = new Flag();

  constructor(
    private readonly rule: TenantRule,
    private readonly onward: RequestSink,
  ) {}

  get held(): number {
    return this.#held.size;
  }

  put(due: DueRequest): void {
    this.#held.set(keyOf(due.request), due);
    this.#holding.set(true);
  }

  withdraw(request: NamespacedName, urgent: boolean): void {
    this.#held.delete(keyOf(request));
    this.#holding.set(this.#held.size > 0);
    this.onward.withdraw(request, urgent);
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!this.rule.paused) {
      await this.#holding.untilSet(signal);
      await this.rule.turn(signal);
      if (signal.aborted) return;
      const [next] = this.#held;
      if (!next) continue;
      this.#held.delete(next[0]);
      this.#holding.set(this.#held.size > 0);
      this.onward.put(next[1]);
    }
  }
}
