import type { Mode } from '../gateway/objects/types.js';
import { Presence } from '../queue/presence.js';
import type { RedisConnection } from '../queue/redis-connection.js';

// What processes tell each other through Redis. This is stored data: only add optional fields.

/** One worker's work in one cluster since its last report. */
export interface WorkTally {
  running: number;
  runsPerSecond: number;
  failuresPerSecond: number;
  /** Runs that wrote something, and the sum of their times from event to write. */
  written: number;
  latencyMsSum: number;
}

export interface WorkerReport {
  /** Absent from workers of version 0.1, which cannot read the snapshots of newer providers. */
  knowsProviders?: true;
  concurrency: number;
  rateLimit: number;
  /** Runs since the process started. */
  total: number;
  clusters: Record<string, (WorkTally & { mode?: Mode }) | undefined>;
}

/** What the leader keeps outside Redis for one cluster. */
interface LeaderTally {
  held: number;
  /** Requests that wait for a place in Redis. Version 0.1 has none. */
  waiting?: number;
  oldestMs: number;
}

export interface WatcherReport {
  leading: boolean;
  /** Set if this watcher overrides the workers' limits. */
  rateLimit?: number;
  /** From the leader alone. */
  clusters: Record<string, LeaderTally | undefined>;
}

export interface Boards {
  workers: Presence<WorkerReport>;
  watchers: Presence<WatcherReport>;
}

export function boardsOn(redis: RedisConnection): Boards {
  return { workers: new Presence(redis, 'workers'), watchers: new Presence(redis, 'watchers') };
}
