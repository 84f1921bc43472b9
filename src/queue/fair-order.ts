import { LAST_PRIORITY as LAST_ROUND } from './bullmq/jobs.js';

/** A background request has lower priority than a fresh one: each group may have this many fresh ones served first. */
export const BACKGROUND_HANDICAP = 100;

export interface Place {
  priority: number;
  /** The key is waiting in a later round, and must be moved up. */
  promote: boolean;
}

/**
 * Round-robin over groups, expressed as priorities. A group's next request goes one round after its
 * last, and never before the round now being served. So a quiet group is served next however many a
 * noisy one has waiting, and as rounds only advance, nothing waits for ever.
 */
export class FairOrder {
  #round = 1;
  readonly #lastRound = new Map<string, number>();
  readonly #roundOfKey = new Map<string, number>();

  get round(): number {
    return this.#round;
  }

  /** If the queue is never empty for days, the rounds must be renumbered before BullMQ's priorities run out. */
  get nearlyExhausted(): boolean {
    return this.#round > LAST_ROUND / 2;
  }

  place(key: string, group: string, background: boolean): Place {
    const lane = `${background ? 'background' : 'fresh'} ${group}`;
    const earliest = this.#round + (background ? BACKGROUND_HANDICAP : 0);
    const round = Math.min(LAST_ROUND, Math.max(earliest, (this.#lastRound.get(lane) ?? 0) + 1));
    const waitingIn = this.#roundOfKey.get(key) ?? 0;
    // The key is waiting already, and this add will merge with it. So it takes no second turn.
    if (waitingIn > this.#round && waitingIn <= round) return { priority: waitingIn, promote: false };
    this.#lastRound.set(lane, round);
    this.#roundOfKey.set(key, round);
    return { priority: round, promote: waitingIn > round };
  }

  /** Takes the priority that is next in line. With none the queue is empty, and the rounds start again from 1. */
  advance(next: number | undefined): void {
    if (next === undefined) {
      this.#round = 1;
      this.#lastRound.clear();
      this.#roundOfKey.clear();
      return;
    }
    this.#round = Math.max(this.#round, next);
    this.#shift(0);
  }

  /** Renumbers the rounds from 1, to go with the same shift in the queue. */
  rebase(): void {
    this.#shift(this.#round - 1);
  }

  #shift(by: number): void {
    for (const rounds of [this.#lastRound, this.#roundOfKey]) {
      for (const [key, round] of rounds) {
        if (round < this.#round) rounds.delete(key);
        else if (by > 0) rounds.set(key, round - by);
      }
    }
    this.#round -= by;
  }
}
