import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Picks below the ephemeral range, so that no outgoing connection takes the port before its server listens. */
export function freePort(): Promise<number> {
  return firstFree(() => randomInt(10_000, 30_000));
}

export function freePortFrom(lowest: number): Promise<number> {
  return firstFree((attempt) => lowest + attempt);
}

async function firstFree(candidate: (attempt: number) => number): Promise<number> {
  for (let attempt = 0; ; attempt++) {
    const port = candidate(attempt);
    const probe = createServer();
    try {
      await once(probe.listen(port, '127.0.0.1'), 'listening');
      await once(probe.close(), 'close');
      return port;
    } catch (error) {
      if (attempt === 100) throw error;
    }
  }
}
