import type { RedisClient } from './redis-client.js';

const ALLOWANCE_BYTES = 2 * 2 ** 20;
/** Lua cannot unpack a list of any length. A longer command is left for Redis to refuse. */
const MAX_ARGUMENTS = 1000;
/** The commands that a full Redis refuses, of those that we or BullMQ send outside scripts. */
const WRITES = ['set', 'hset', 'sadd', 'zadd'] as const;

// Redis lets a script finish whatever its memory, if the script's first write is a delete. The key that is
// deleted never exists, and is in the same slot of a Cluster as KEYS[1].
const OPENING = "redis.call('DEL', KEYS[1] .. '{' .. KEYS[1] .. '}')\n";
const ONE_COMMAND = 'return redis.pcall(ARGV[1], KEYS[1], unpack(ARGV, 2))';

type Command = (...args: unknown[]) => unknown;
type Definition = Parameters<RedisClient['defineCommand']>[1];

/**
 * Lets our writes pass Redis's `maxmemory` by a little. Redis 7 spends over 1 MB on its own statistics of our
 * commands, and no delete frees that. So a Redis with little to spare would otherwise stay full for ever.
 */
export class Overdraft {
  #open = false;
  readonly #redefinitions: (() => void)[] = [];

  /**
   * Takes `INFO memory` from each master, and opens the overdraft while the fullest is near its limit.
   * Returns whether it is in use.
   */
  follow(infos: string[]): boolean {
    const [fullest] = infos.flatMap(memoryIn).sort((a, b) => b.excess - a.excess);
    const { excess = Infinity, limit = 0 } = fullest ?? {};
    // It opens before the limit is reached, so that no write is refused on the way.
    const open = excess > -ALLOWANCE_BYTES && excess < Math.min(ALLOWANCE_BYTES, limit);
    if (open !== this.#open) {
      this.#open = open;
      for (const redefine of this.#redefinitions) redefine();
    }
    return open && excess > 0;
  }

  /** Changes the client's own methods, since BullMQ calls them too. While the overdraft is closed they do as before. */
  cover(client: RedisClient): RedisClient {
    const methods = client as unknown as Record<(typeof WRITES)[number] | 'eval', Command>;
    const evaluate = methods.eval.bind(client);
    methods.eval = (lua, ...rest) => evaluate(this.#script(lua as string), ...rest);
    for (const name of WRITES) {
      const send = methods[name].bind(client);
      methods[name] = (key, ...rest) =>
        this.#open && rest.flat().length <= MAX_ARGUMENTS
          ? methods.eval(ONE_COMMAND, 1, key, name, ...rest)
          : send(key, ...rest);
    }
    const define = client.defineCommand.bind(client);
    client.defineCommand = (name: string, definition: Definition): void => {
      const redefine = (): void => define(name, { ...definition, lua: this.#script(definition.lua) });
      this.#redefinitions.push(redefine);
      redefine();
    };
    return client;
  }

  #script(lua: string): string {
    return this.#open ? OPENING + lua : lua;
  }
}

function memoryIn(info: string): { excess: number; limit: number }[] {
  const read = (field: string): number => Number(new RegExp(`^${field}:(\\d+)`, 'm').exec(info)?.[1] ?? 0);
  const limit = read('maxmemory');
  // The buffers of replicas and of the append-only file do not count against the limit.
  return limit > 0
    ? [{ excess: read('used_memory') - read('mem_not_counted_for_evict') - limit, limit }]
    : [];
}
