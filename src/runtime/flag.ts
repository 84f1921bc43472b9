import { onAbort, scoped, type Task, untilAborted } from './lifecycle.js';
import { Listeners } from './listeners.js';

/** A condition that tasks can wait for, or run under: "synced", "leading", "there is work". */
export class Flag {
  #value = false;
  readonly #changes = new Listeners();

  get value(): boolean {
    return this.#value;
  }

  set(value: boolean): void {
    if (value === this.#value) return;
    this.#value = value;
    this.#changes.emit();
  }

  /** Resolves when the flag is set, on abort, or after `timeoutMs`. */
  untilSet(signal: AbortSignal, timeoutMs?: number): Promise<void> {
    if (this.#value || signal.aborted) return Promise.resolve();
    // This runs for each change, so it makes no AbortController: every abort builds an error with a stack.
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        forgetChanges();
        forgetSignal();
        resolve();
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(finish, timeoutMs);
      const forgetChanges = this.#changes.add(finish);
      const forgetSignal = onAbort(signal, finish);
    });
  }

  /** Runs `task` each time the flag is set, and aborts it the moment the flag is cleared. */
  async whileSet(parent: AbortSignal, task: Task): Promise<void> {
    while (!parent.aborted) {
      if (!this.#value) {
        await this.untilSet(parent);
        continue;
      }
      await scoped(parent, async (signal, stop) => {
        this.#changes.add(stop, signal);
        await task(signal);
        await untilAborted(signal);
      });
    }
  }
}
