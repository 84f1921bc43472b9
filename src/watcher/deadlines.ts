/** A deadline that has passed, but is still given, must not make us spin. */
const OVERDUE_MS = 1000;
/** `setTimeout` fires at once when given more. */
const LONGEST_MS = 2 ** 31 - 1;

/** A timer for each gateway whose plan will change with time alone. */
export class Deadlines {
  readonly #timers = new Map<string, NodeJS.Timeout>();

  constructor(private readonly onReached: (name: string) => void) {}

  /** Replaces the gateway's deadline. `at` is in milliseconds since 1970. */
  set(name: string, at: number | undefined): void {
    clearTimeout(this.#timers.get(name));
    this.#timers.delete(name);
    if (at === undefined) return;
    const leftMs = at - Date.now();
    const waitMs = leftMs >= 0 ? Math.min(leftMs + 1, LONGEST_MS) : OVERDUE_MS;
    this.#timers.set(
      name,
      setTimeout(() => this.onReached(name), waitMs),
    );
  }

  close(): void {
    for (const name of this.#timers.keys()) this.set(name, undefined);
  }
}
