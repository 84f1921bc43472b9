import { backoffMs, RECONNECT } from '../runtime/backoff.js';
import { Flag } from '../runtime/flag.js';
import { sleep } from '../runtime/lifecycle.js';

/** Calls `refresh` at start and after `markStale`. Calls never overlap, a burst causes one, and a failure is retried. */
export class Refresher {
  readonly #stale = new Flag();

  constructor(
    private readonly refresh: (signal: AbortSignal) => Promise<void>,
    /** May throw, to end the run. */
    private readonly onFailure: (error: unknown) => void,
    private readonly burstMs: number,
  ) {}

  markStale(): void {
    this.#stale.set(true);
  }

  async run(signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      this.#stale.set(false);
      try {
        await this.refresh(signal);
        failures = 0;
        await this.#stale.untilSet(signal);
        await sleep(this.burstMs, signal);
      } catch (error) {
        if (signal.aborted) return;
        this.onFailure(error);
        await sleep(backoffMs(++failures, RECONNECT), signal);
      }
    }
  }
}
