import type { ClusterCache } from '../watcher/cluster-cache.js';
import type { Cluster } from '../clusters/fleet.js';
import type { Boards, WatcherReport } from './reports.js';

export interface WatchedCluster extends Cluster {
  cache: ClusterCache;
}

/** What a watcher knows, for those that only look: the dashboard and the metrics. A standby knows it too. */
export interface FleetState {
  readonly identity: string;
  /** Who holds the Lease. */
  readonly leader: string | undefined;
  /** Absent in a dry run, which uses no Redis. */
  readonly boards: Boards | undefined;
  /** Whether every cluster has synced, which a broken member has not. Never waits. */
  readonly allSynced: boolean;
  clusters(): WatchedCluster[];
  /** Members whose Secret cannot be used. */
  brokenMembers(): { name: string; problem: string }[];
  /** Whether a TenantPolicy holds this tenant's writes. */
  isPaused(tenant: string): boolean;
  /** This watcher's own, fresher than the copy on the board. */
  report(): WatcherReport;
}
