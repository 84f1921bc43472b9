/** Synchronous, typed subscriptions. */
export class Listeners<Args extends unknown[] = []> {
  readonly #listeners = new Set<(...args: Args) => void>();

  get size(): number {
    return this.#listeners.size;
  }

  /** Listens until `signal` aborts, or until the returned function is called. */
  add(listener: (...args: Args) => void, signal?: AbortSignal): () => void {
    const remove = (): void => void this.#listeners.delete(listener);
    if (!signal?.aborted) this.#listeners.add(listener);
    signal?.addEventListener('abort', remove, { once: true });
    return remove;
  }

  emit(...args: Args): void {
    for (const listener of this.#listeners) listener(...args);
  }
}
