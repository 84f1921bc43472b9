import { setTimeout as delay } from 'node:timers/promises';
import { newScope } from '../../src/runtime/lifecycle.js';

export const NEVER = newScope().signal;

/** The first truthy answer of `look`. Errors count as "not yet", and the last one is shown on a timeout. */
export async function until<T>(what: string, look: () => T | Promise<T>, timeoutMs = 60_000) {
  const deadline = performance.now() + timeoutMs;
  for (let cause; ; await delay(40)) {
    try {
      const answer = await look();
      if (answer) return answer;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) throw new Error(`gave up waiting for ${what}`, { cause });
  }
}

/** A wait for showing that something does not happen. It outlasts the watcher's check for lost requests. */
export function quietPeriod() {
  return delay(3500);
}

/** Like `Promise.all` over `map`, with a bounded number at a time. */
export async function inParallel<T>(
  items: T[],
  step: (item: T, index: number) => Promise<unknown>,
  width = 16,
) {
  const pending = items.entries();
  const work = async () => {
    for (const [index, item] of pending) await step(item, index);
  };
  await Promise.all(Array.from({ length: width }, work));
}

export function numbered(prefix: string, count: number) {
  return Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
}
