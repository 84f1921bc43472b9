import type { RedisClient } from './redis-client.js';

export interface Failure {
  /** Failed runs since the last good one. */
  attempts: number;
  error: string;
  /** In milliseconds since 1970. */
  retryAt: number;
  /** The time from the failure to `retryAt`, for readers whose clock differs from the worker's. */
  delayMs?: number;
}

/** The keys whose last run failed. */
export class Failures {
  constructor(
    private readonly redis: RedisClient,
    readonly redisKey: string,
  ) {}

  async get(key: string): Promise<Failure | undefined> {
    return parse(await this.redis.hget(this.redisKey, key));
  }

  async of(keys: string[]): Promise<(Failure | undefined)[]> {
    return (await this.redis.hmget(this.redisKey, ...keys)).map(parse);
  }

  async all(): Promise<Map<string, Failure>> {
    const entries = Object.entries(await this.redis.hgetall(this.redisKey)).map(([key, text]) => [
      key,
      parse(text),
    ]);
    return new Map(entries.filter((entry): entry is [string, Failure] => entry[1] !== undefined));
  }

  count(): Promise<number> {
    return this.redis.hlen(this.redisKey);
  }

  async set(key: string, failure: Failure): Promise<void> {
    await this.redis.hset(this.redisKey, key, JSON.stringify(failure));
  }

  async clear(keys: string[]): Promise<void> {
    if (keys.length > 0) await this.redis.hdel(this.redisKey, ...keys);
  }
}

/** A record that cannot be read counts as none: the key then runs sooner, which is safe. */
function parse(text: string | null): Failure | undefined {
  if (text === null) return undefined;
  try {
    const failure = JSON.parse(text) as Failure;
    const { attempts, retryAt, delayMs = 0 } = failure;
    return [attempts, retryAt, delayMs].every((each) => Number.isFinite(each) && each >= 0)
      ? failure
      : undefined;
  } catch {
    return undefined;
  }
}
