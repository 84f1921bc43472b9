import type { FleetState, WatchedCluster } from '../../telemetry/fleet-state.js';
import { type ClusterQueueStatus, type QueueStatus, readQueueStatus } from '../../telemetry/queue-status.js';
import type { ClusterHealth } from '../../inspect/list-gateways.js';
import { liveReadiness, storedReadiness } from '../../inspect/assessment.js';
import { byName } from '../../inspect/summary.js';
import { ifRedisAnswers } from './refusals.js';
import { totalOf } from './trend.js';

interface ClusterOverview extends ClusterHealth {
  /** Absent until the cluster is synced. */
  gateways?: { total: number; ready: number };
  queue?: ClusterQueueStatus;
}

interface QueueOverview {
  backlog: number;
  runnable: number;
  watchers: string[];
  workers: { name: string; concurrency: number; running: number; runsPerSecond: number; total: number }[];
}

export interface Overview {
  now: number;
  identity: string;
  leader: string | undefined;
  dryRun: boolean;
  clusters: ClusterOverview[];
  /** Absent in a dry run, and while Redis is away. */
  queue: QueueOverview | undefined;
}

export async function readOverview(state: FleetState): Promise<Overview> {
  const status = state.boards && (await ifRedisAnswers(readQueueStatus(state)));
  const broken = state.brokenMembers().map(({ name, problem }) => ({
    name,
    mode: undefined,
    reachable: false,
    problem: `its Secret cannot be used: ${problem}`,
  }));
  return {
    now: Date.now(),
    identity: state.identity,
    leader: state.leader,
    dryRun: !state.boards,
    clusters: [...state.clusters().map((cluster) => clusterOverview(cluster, status)), ...broken],
    queue: status && queueOverview(status),
  };
}

function clusterOverview({ name, mode, cache }: WatchedCluster, status?: QueueStatus): ClusterOverview {
  const gateways = cache.synced.value ? [...cache.informers.gateways.values()] : undefined;
  return {
    name,
    mode,
    reachable: cache.informerSet.reachable,
    problem: cache.problems()[0],
    gateways: gateways && {
      total: gateways.length,
      ready: gateways.filter((each) => (storedReadiness(each) ?? liveReadiness(cache, each)).holds).length,
    },
    queue: status?.clusters.find(({ cluster }) => cluster === name),
  };
}

function queueOverview({ backlog, runnable, watchers, workers }: QueueStatus): QueueOverview {
  return {
    backlog,
    runnable,
    watchers: [...watchers.keys()].sort(),
    workers: Array.from(workers, ([name, report]) => ({
      name,
      concurrency: report.concurrency,
      total: report.total,
      running: totalOf([report], 'running'),
      runsPerSecond: totalOf([report], 'runsPerSecond'),
    })).sort(byName),
  };
}
