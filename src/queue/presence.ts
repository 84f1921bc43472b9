import { repeat, withDeadline } from '../runtime/lifecycle.js';
import type { RedisConnection } from './redis-connection.js';

export const BEAT_MS = 2000;
const GONE_AFTER_MS = 4 * BEAT_MS;

/** A board in Redis on which each process of a role posts how it is doing, for the others to read. */
export class Presence<Report> {
  readonly #key: string;
  /** When each entry last changed, by our own clock: other machines' clocks may be anywhere. */
  readonly #seen = new Map<string, { text: string; at: number }>();

  constructor(
    private readonly connection: RedisConnection,
    role: string,
  ) {
    this.#key = connection.key(role);
  }

  /** Posts until stopped, and then takes the post down. The traffic also reveals a silent connection. */
  async announce(id: string, report: () => Report, signal: AbortSignal): Promise<void> {
    const { client, connected, refusal } = this.connection;
    let beat = 0;
    await repeat(BEAT_MS, signal, async () => {
      await connected.untilSet(signal);
      if (signal.aborted) return;
      const text = JSON.stringify({ beat: beat++, report: report() });
      const posted = Promise.all([
        client.hset(this.#key, id, text),
        client.pexpire(this.#key, GONE_AFTER_MS),
      ]);
      await withDeadline(posted, GONE_AFTER_MS, 'Redis', signal).then(
        () => refusal.clear(),
        (error: Error) =>
          error.name === 'ReplyError' && refusal.report(`Redis refuses writes: ${error.message}`),
      );
    });
    await withDeadline(client.hdel(this.#key, id), 500, 'Redis').catch(() => undefined);
  }

  /** The live posts, by id. Those of dead processes are removed on the way. */
  async read(): Promise<Map<string, Report>> {
    const entries = await this.connection.client.hgetall(this.#key);
    for (const id of this.#seen.keys()) if (!(id in entries)) this.#seen.delete(id);
    const reports = new Map<string, Report>();
    for (const [id, text] of Object.entries(entries)) {
      if (this.#seen.get(id)?.text !== text) this.#seen.set(id, { text, at: performance.now() });
      const report = this.#parse(text);
      if (report && performance.now() - (this.#seen.get(id)?.at ?? 0) < GONE_AFTER_MS)
        reports.set(id, report);
      else await this.connection.client.hdel(this.#key, id);
    }
    return reports;
  }

  #parse(text: string): Report | undefined {
    try {
      return (JSON.parse(text) as { report?: Report }).report;
    } catch {
      return undefined;
    }
  }
}
