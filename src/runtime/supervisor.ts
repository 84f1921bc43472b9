import equal from 'fast-deep-equal';
import { type Backoff, backoffMs } from './backoff.js';
import { newScope, scoped, sleep } from './lifecycle.js';

const RESTART: Backoff = { baseMs: 200, maxMs: 30_000 };

export interface SupervisorOptions<Spec> {
  /** Runs until its signal aborts. If it throws, the signal aborts and it is run again after a back-off. */
  run: (key: string, spec: Spec, signal: AbortSignal) => Promise<void>;
  onFailure: (key: string, error: unknown) => void;
}

interface Child<Spec> {
  spec: Spec;
  scope: AbortController;
  ended: Promise<void>;
}

/** Runs one child for each key. Keys never wait for each other; children of one key never overlap. */
export class Supervisor<Spec> {
  readonly #children = new Map<string, Child<Spec>>();
  #closed = false;

  constructor(private readonly options: SupervisorOptions<Spec>) {}

  /** Does nothing if the key runs with an equal spec already. Another spec replaces the child. */
  start(key: string, spec: Spec): void {
    const previous = this.#children.get(key);
    if (this.#closed || (previous && !previous.scope.signal.aborted && equal(previous.spec, spec))) return;
    const scope = newScope();
    const ended = Promise.resolve(previous?.ended)
      .then(() => this.#keepRunning(key, spec, scope.signal))
      .finally(() => this.#children.get(key)?.scope === scope && this.#children.delete(key));
    this.#children.set(key, { spec, scope, ended });
    previous?.scope.abort();
  }

  /** Aborts the child at once, and resolves when it has ended. */
  async stop(key: string): Promise<void> {
    const child = this.#children.get(key);
    child?.scope.abort();
    await child?.ended;
  }

  /** Stops every child, and starts no more. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#children.keys()].map((key) => this.stop(key)));
  }

  async #keepRunning(key: string, spec: Spec, signal: AbortSignal): Promise<void> {
    for (let failures = 1; !signal.aborted; failures++) {
      const startedAt = performance.now();
      try {
        return await scoped(signal, (attempt) => this.options.run(key, spec, attempt));
      } catch (error) {
        if (signal.aborted) return;
        this.options.onFailure(key, error);
        if (performance.now() - startedAt > 2 * RESTART.maxMs) failures = 1;
        await sleep(backoffMs(failures, RESTART), signal);
      }
    }
  }
}
