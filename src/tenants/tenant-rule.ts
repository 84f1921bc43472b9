/** Timers fire late. Turns this far in the past are still given, or high rates would not be reached. */
const CATCH_UP_MS = 10;

/** What a TenantPolicy asks for. One rule serves the tenant in every cluster, so the clusters share its rate. */
export class TenantRule {
  #nextTurnAt = 0;

  constructor(
    readonly paused: boolean,
    readonly rateLimit: number | undefined,
  ) {}

  /** Books the tenant's next reconcile, and returns how long that must wait. */
  bookTurn(): number {
    const now = performance.now();
    const at = Math.max(now - CATCH_UP_MS, this.#nextTurnAt);
    this.#nextTurnAt = at + 1000 / (this.rateLimit ?? Infinity);
    return Math.max(0, at - now);
  }
}
