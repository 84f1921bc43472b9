import { type Backoff, backoffMs } from '../runtime/backoff.js';
import { messageOf } from '../runtime/errors.js';
import { truncate } from '../runtime/text.js';
import type { Failure } from './failures.js';
import { keyOf, type NamespacedName } from './request.js';
import type { WorkQueue } from './work-queue.js';

export const RETRY: Backoff = { baseMs: 50, maxMs: 5 * 60_000 };

export interface RetryAdvice {
  /** The server asked for this much quiet. It holds the whole queue, not just this key. */
  holdMs?: number;
  /** A lower cap on the back-off, for trouble that is not the key's own. */
  maxMs?: number;
}

/**
 * Back-off outside the queue, so that a new event for the key runs at once. The timers are local;
 * if this process goes, the leader adds the key once the recorded time has passed.
 */
export class Retries {
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #closed = false;

  constructor(private readonly queue: WorkQueue) {}

  async schedule(
    request: NamespacedName,
    earlier: Failure | undefined,
    error: unknown,
    advice: RetryAdvice,
  ): Promise<Failure> {
    const key = keyOf(request);
    const holdMs = Math.min(advice.holdMs ?? 0, RETRY.maxMs);
    const attempts = (earlier?.attempts ?? 0) + 1;
    const backoff = { ...RETRY, maxMs: advice.maxMs ?? RETRY.maxMs };
    const delayMs = Math.max(holdMs, backoffMs(Math.min(attempts, stepAfter(earlier)), backoff));
    const failure = {
      attempts,
      error: truncate(messageOf(error), 1000),
      retryAt: Date.now() + delayMs,
      delayMs,
    };
    await Promise.all([
      this.queue.failures.set(key, failure),
      holdMs > 0 && this.queue.bull.rateLimit(holdMs),
    ]);
    clearTimeout(this.#timers.get(key));
    // If Redis is away by then, the leader takes over.
    const retry = (): void => void this.#retry(request, failure).catch(() => undefined);
    if (!this.#closed) this.#timers.set(key, setTimeout(retry, delayMs));
    return failure;
  }

  close(): void {
    this.#closed = true;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#timers.clear();
  }

  async #retry(request: NamespacedName, scheduled: Failure): Promise<void> {
    this.#timers.delete(keyOf(request));
    const key = keyOf(request);
    const [latest, snapshot, next = 0] = await Promise.all([
      this.queue.failures.get(key),
      this.queue.snapshot(key),
      this.queue.jobs.nextPriority(),
    ]);
    // Either the key has run since, or the leader has taken its snapshot out and will send it again itself.
    if (latest?.retryAt !== scheduled.retryAt || snapshot === null) return;
    // Each failure costs a round, so that keys that keep failing yield to the others.
    await this.queue.add([{ request, priority: next + Math.min(scheduled.attempts + 1, 100) }]);
  }
}

/** A delay at most doubles. Otherwise the first refusal after an outage's many short tries would wait minutes. */
function stepAfter(earlier: Failure | undefined): number {
  return earlier?.delayMs ? Math.ceil(Math.log2(earlier.delayMs / RETRY.baseMs)) + 2 : Infinity;
}
