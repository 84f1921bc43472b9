import { asError, messageOf } from './errors.js';
import type { Log } from './log.js';

const REMINDER_MS = 5 * 60_000;

/** What is wrong with one part right now. It is logged when it starts and ends, not on each retry. */
export class Problem {
  #error: Error | undefined;
  readonly #loggedAt = new Map<string, number>();

  constructor(
    private readonly log: Log,
    private readonly subject: string,
  ) {}

  get error(): Error | undefined {
    return this.#error;
  }

  get message(): string | undefined {
    return this.#error && messageOf(this.#error);
  }

  report(thrown: unknown, level: 'warn' | 'info' | 'debug' = 'warn'): void {
    this.#error = asError(thrown);
    const message = messageOf(thrown);
    // Ignore numbers, so that a new port or id in the message does not count as a new problem.
    const kind = message.replace(/\d+/g, '').slice(0, 120);
    const now = performance.now();
    if (level === 'debug' || now - (this.#loggedAt.get(kind) ?? -Infinity) < REMINDER_MS) return;
    this.#loggedAt.set(kind, now);
    this.log.log(level, message);
  }

  clear(): void {
    if (!this.#error) return;
    if (this.#loggedAt.size > 0) this.log.info(`${this.subject} works again`);
    this.#error = undefined;
    this.#loggedAt.clear();
  }
}
