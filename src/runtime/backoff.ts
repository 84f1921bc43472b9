export interface Backoff {
  baseMs: number;
  maxMs: number;
}

/** For a server that is away. The cap is low, so that we notice soon when it is back. */
export const RECONNECT: Backoff = { baseMs: 100, maxMs: 3000 };

/** Doubles with each failure. Up to a quarter is taken off at random, so that retries spread out. */
export function backoffMs(failures: number, { baseMs, maxMs }: Backoff): number {
  const ceiling = Math.min(maxMs, baseMs * 2 ** Math.max(0, failures - 1));
  return Math.round(ceiling * (1 - Math.random() / 4));
}
