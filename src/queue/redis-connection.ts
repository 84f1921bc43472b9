import { Cluster, type Redis } from 'ioredis';
import { codeOf, ConfigError, messageOf } from '../runtime/errors.js';
import { Flag } from '../runtime/flag.js';
import { onAbort } from '../runtime/lifecycle.js';
import type { Log } from '../runtime/log.js';
import { Problem } from '../runtime/problem.js';
import { createRedisClient, type RedisClient } from './redis-client.js';
import { describeAddress, type RedisAddress } from './redis-url.js';

/** Raised when what we store changes shape, so that releases never misread each other's keys. */
const FORMAT_VERSION = 'v1';

/** One process's link to Redis, and the names of our keys in it. */
export class RedisConnection {
  /** Rejects commands while Redis is away. */
  readonly client: RedisClient;
  readonly connected = new Flag();
  readonly problem: Problem;
  /** Set while Redis answers but refuses writes, as it does when it is full. */
  readonly refusal: Problem;
  readonly #root: string;
  #patient: RedisClient | undefined;

  constructor(
    private readonly address: RedisAddress,
    prefix: string,
    private readonly log: Log,
  ) {
    this.#root = `${prefix}:${FORMAT_VERSION}`;
    this.problem = new Problem(log, 'Redis');
    this.refusal = new Problem(log, 'writing to Redis');
    this.client = createRedisClient(address, 'fail-fast');
    this.client.on('error', () => undefined); // `run` reports them.
    this.client.on('close', () => this.connected.set(false));
    this.client.on('ready', () => {
      this.problem.clear();
      this.connected.set(true);
      void this.#checkEvictionPolicy();
    });
  }

  /** For BullMQ's workers: holds commands while Redis is away. */
  get patientClient(): RedisClient {
    // The same errors reach `client`, and are reported from there.
    this.#patient ??= createRedisClient(this.address, 'patient').on('error', () => undefined);
    return this.#patient;
  }

  /** Sends the commands of this turn of the event loop in one packet. Each write costs more than its command. */
  gather(): void {
    if (this.client instanceof Cluster || !this.connected.value) return;
    const { stream } = this.client;
    stream.cork();
    process.nextTick(() => stream.uncork());
  }

  key(name: string): string {
    return `${this.#root}:${name}`;
  }

  /** The start of all keys of one cluster. The braces keep them in one slot of a Redis Cluster. */
  clusterPrefix(cluster: string): string {
    return this.key(`{${cluster}}`);
  }

  /** Reports trouble until stopped. Fails if Redis refuses us before it has ever let us in. */
  watchOver(signal: AbortSignal): Promise<void> {
    let worked = false;
    return new Promise((resolve, reject) => {
      const where = `Redis at ${describeAddress(this.address)}`;
      const onError = (error: Error): void => {
        const cause = (error as { lastNodeError?: Error }).lastNodeError ?? error;
        const mistake = mistakeBehind(cause);
        if (mistake && !worked) reject(new ConfigError(`${where} ${mistake}`));
        else if (!signal.aborted)
          this.problem.report(
            new Error(mistake ? `${where} ${mistake}` : `cannot reach ${where}: ${messageOf(cause)}`),
          );
      };
      this.client.on('error', onError);
      // A Cluster keeps its nodes' refusals to itself.
      this.client.on('node error', (error: Error) => mistakeBehind(error) && onError(error));
      const onReady = (): void => void this.#checkLayout().then(() => (worked = true), onError);
      this.client.on('ready', onReady);
      if (this.connected.value) onReady();
      onAbort(signal, resolve);
    });
  }

  /** Removes every key of these clusters. */
  async purge(clusters: Set<string>): Promise<void> {
    const isTheirs = (key: string): boolean => clusters.has(/\{(.*?)\}/.exec(key)?.[1] ?? '');
    for (const node of this.#masters()) {
      const batches = node.scanStream({ match: `${this.clusterPrefix('*')}:*`, count: 1000 });
      for await (const keys of batches as AsyncIterable<string[]>) {
        await Promise.all(keys.filter(isTheirs).map((key) => this.client.unlink(key)));
      }
    }
  }

  close(): void {
    this.client.disconnect();
    this.#patient?.disconnect();
  }

  #masters(): Redis[] {
    return this.client instanceof Cluster ? this.client.nodes('master') : [this.client];
  }

  /** One node of a Cluster lets a plain client in, and then sends most of its commands elsewhere. */
  async #checkLayout(): Promise<void> {
    if (this.client instanceof Cluster) return;
    const probes = ['a', 'b', 'c'].map((slot) => this.client.exists(this.clusterPrefix(slot)));
    await Promise.all(probes).catch((error: unknown) => {
      if (messageOf(error).startsWith('MOVED')) throw error;
    });
  }

  async #checkEvictionPolicy(): Promise<void> {
    // Managed services and ACLs may hide INFO; we then cannot tell.
    const info = await this.client.info('memory').catch(() => '');
    const policy = /maxmemory_policy:([\w-]+)/.exec(info)?.[1];
    if (policy && policy !== 'noeviction') {
      this.log.warn(`Redis may evict queued requests (maxmemory-policy is ${policy}); set it to noeviction`);
    }
  }
}

function mistakeBehind(error: Error): string | undefined {
  if (/sentinels.*(NOAUTH|HELLO must be called|WRONGPASS|invalid password)/s.test(error.message))
    return 'is a Sentinel that wants another password; put it in REDIS_SENTINEL_PASSWORD';
  if (error.message.startsWith('MOVED')) return 'is a Cluster; start REDIS_URL with redis+cluster://';
  if (/NOAUTH|HELLO must be called/.test(error.message))
    return 'needs a password; put it in REDIS_URL or REDIS_PASSWORD';
  if (/WRONGPASS|invalid password/.test(error.message)) {
    return 'rejects our user or password; correct it in REDIS_URL or REDIS_PASSWORD';
  }
  if (/DB index is out of range/.test(error.message))
    return 'has no such database; correct the number in REDIS_URL';
  if (/cluster support disabled/.test(error.message)) return 'is no Cluster; start REDIS_URL with redis://';
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(codeOf(error) ?? '')) {
    return `has a certificate that we do not trust (${error.message}); pass its authority with --redis-ca-file`;
  }
  return undefined;
}
