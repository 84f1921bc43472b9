import { BACKGROUND_HANDICAP } from '../queue/fair-order.js';
import type { TenantRule } from '../tenants/tenant-rule.js';

/** Somewhere for requests to wait. A `Set` is the simplest. */
export interface Line<T> {
  add(item: T): unknown;
  delete(item: T): unknown;
}

/** A line in which groups take turns. Each group's own items keep their order. */
export class RoundRobin<T extends { group: string }> implements Line<T> {
  readonly #groups = new Map<string, Set<T>>();
  #size = 0;

  get size(): number {
    return this.#size;
  }

  add(item: T): void {
    this.#groups.set(item.group, (this.#groups.get(item.group) ?? new Set<T>()).add(item));
    this.#size++;
  }

  delete(item: T): void {
    const items = this.#groups.get(item.group);
    if (items?.delete(item)) this.#size--;
    if (items?.size === 0) this.#groups.delete(item.group);
  }

  /** Removes the next item, and sends its group to the back. */
  shift(): T | undefined {
    const [items] = this.#groups.values();
    const [item] = items ?? [];
    if (!items || !item) return undefined;
    this.delete(item);
    if (this.#groups.delete(item.group)) this.#groups.set(item.group, items);
    return item;
  }
}

/** The line of a tenant with a rate limit. It lets one item go at each of the rule's turns, fresh ones first. */
export class Pacer<T extends { background: boolean }> implements Line<T> {
  readonly #fresh = new Set<T>();
  readonly #background = new Set<T>();
  /** Fresh items that have gone ahead of the first background one. */
  #overtakes = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly rule: TenantRule,
    private readonly onTurn: (item: T) => void,
  ) {}

  get size(): number {
    return this.#fresh.size + this.#background.size;
  }

  add(item: T): void {
    (item.background ? this.#background : this.#fresh).add(item);
    this.#bookTurns();
  }

  delete(item: T): void {
    this.#fresh.delete(item);
    this.#background.delete(item);
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  #bookTurns(): void {
    while (!this.#timer && this.size > 0) {
      const waitMs = this.rule.bookTurn();
      if (waitMs === 0) this.#takeTurn();
      else
        this.#timer = setTimeout(() => {
          this.#timer = undefined;
          this.#takeTurn();
          this.#bookTurns();
        }, waitMs);
    }
  }

  #takeTurn(): void {
    const [[fresh], [background]] = [this.#fresh, this.#background];
    const item = this.#overtakes < BACKGROUND_HANDICAP ? (fresh ?? background) : (background ?? fresh);
    if (!item) return;
    this.#overtakes = background && item !== background ? this.#overtakes + 1 : 0;
    this.delete(item);
    this.onTurn(item);
  }
}
