import { type Job, Queue } from 'bullmq';
import { Failures } from './failures.js';
import { releaseJobless } from './job-repair.js';
import { rateWindow } from './rate.js';
import type { RedisConnection } from './redis-connection.js';
import { keyOf, type NamespacedName } from './request.js';

const QUEUE_NAME = 'requests';
export const KEPT_JOBS = 1000;
/** BullMQ keeps a job's priority in the upper half of its score. */
const SCORES_PER_PRIORITY = 2 ** 32;

export interface Addition {
  request: NamespacedName;
  /** Lower runs sooner; from 1. */
  priority: number;
  /** Also give this priority to an equal request that is waiting already. */
  promote?: boolean;
  /** What the worker is to know. It replaces the key's last one; left out, that one stays. */
  snapshot?: unknown;
}

export interface QueueCounts {
  waiting: number;
  running: number;
}

/** One cluster's requests in Redis. Equal requests merge, and one added during its run runs once more. */
export class WorkQueue {
  readonly bull: Queue<NamespacedName>;
  readonly failures: Failures;
  readonly prefix: string;
  readonly #snapshots: string;

  constructor(
    readonly connection: RedisConnection,
    cluster: string,
  ) {
    this.prefix = connection.clusterPrefix(cluster);
    this.#snapshots = `${this.prefix}:snapshots`;
    this.failures = new Failures(connection.client, `${this.prefix}:failures`);
    this.bull = new Queue(QUEUE_NAME, {
      connection: connection.client,
      prefix: this.prefix,
      skipWaitingForReady: true,
      skipVersionCheck: true,
      skipMetasUpdate: true,
      defaultJobOptions: { removeOnComplete: KEPT_JOBS, removeOnFail: KEPT_JOBS, stackTraceLimit: 0 },
    });
    this.bull.on('error', () => undefined); // The connection reports these.
  }

  /** One round trip: commands on a connection keep their order, so snapshots land before their jobs. */
  async add(additions: Addition[]): Promise<void> {
    const snapshots = additions.flatMap(({ request, snapshot }) =>
      snapshot === undefined ? [] : [keyOf(request), JSON.stringify(snapshot)],
    );
    this.connection.gather();
    const [, jobs] = await Promise.all([
      snapshots.length > 0 ? this.connection.client.hset(this.#snapshots, ...snapshots) : undefined,
      this.bull.addBulk(
        additions.map(({ request, priority }) => ({
          name: request.name,
          data: request,
          opts: { priority, deduplication: { id: keyOf(request), keepLastIfActive: true } },
        })),
      ),
    ]);
    const promotions = additions.flatMap(({ promote, priority }, at) =>
      promote ? [reprioritize(jobs[at], priority)] : [],
    );
    await Promise.all(promotions);
  }

  snapshot(key: string): Promise<string | null> {
    return this.connection.client.hget(this.#snapshots, key);
  }

  /** Drops what is stored for these keys. A job that is left finds no snapshot, and does nothing. */
  async forget(keys: string[]): Promise<void> {
    await Promise.all([this.connection.client.hdel(this.#snapshots, ...keys), this.failures.clear(keys)]);
  }

  /** Every key that has a snapshot or a failure. */
  async storedKeys(): Promise<string[]> {
    const { client } = this.connection;
    return (await Promise.all([client.hkeys(this.#snapshots), client.hkeys(this.failures.redisKey)])).flat();
  }

  /** Those of `keys` that are neither waiting nor running. */
  withoutJob(keys: string[]): Promise<string[]> {
    return releaseJobless(this.connection.client, this.bull.toKey(''), keys);
  }

  isPaused(): Promise<boolean> {
    return this.bull.isPaused();
  }

  async counts(): Promise<QueueCounts> {
    const {
      waiting = 0,
      prioritized = 0,
      active = 0,
    } = await this.bull.getJobCounts('waiting', 'prioritized', 'active');
    return { waiting: waiting + prioritized, running: active };
  }

  /** The priority of the request that is next in line, if any waits. */
  async nextPriority(): Promise<number | undefined> {
    const [, score] = await this.connection.client.zrange(
      this.bull.toKey('prioritized'),
      0,
      '0',
      'WITHSCORES',
    );
    return score === undefined ? undefined : Math.floor(Number(score) / SCORES_PER_PRIORITY);
  }

  /** Lowers the priority number of every waiting request by the same amount. */
  async shiftPriorities(by: number): Promise<void> {
    const jobs = await this.bull.getPrioritized(0, -1);
    await Promise.all(jobs.map((job) => reprioritize(job, Math.max(1, job.priority - by))));
  }

  /** Overrides the workers' own limits; `undefined` gives them back. */
  async setRateLimit(perSecond: number | undefined): Promise<void> {
    if (perSecond === undefined) await this.bull.removeGlobalRateLimit();
    else await this.bull.setGlobalRateLimit(rateWindow(perSecond).max, rateWindow(perSecond).duration);
  }

  /** Counts a run against a group's own limit, across all workers and queues. False if it is over. */
  async admit(group: string, perSecond: number): Promise<boolean> {
    const key = this.connection.key(`group:${encodeURIComponent(group)}`);
    const windowMs = Math.ceil(Math.max(1000, 1000 / perSecond));
    const replies = await this.connection.client.multi().set(key, 0, 'PX', windowMs, 'NX').incr(key).exec();
    // One spare, because runs that are spaced evenly straddle the window's edges.
    return Number(replies?.[1]?.[1]) <= Math.ceil(perSecond) + 1;
  }

  close(): Promise<void> {
    return this.bull.close();
  }
}

async function reprioritize(job: Job | undefined, priority: number): Promise<void> {
  // It may have run and been removed since; its order no longer matters then.
  await job?.changePriority({ priority }).catch(() => undefined);
}
