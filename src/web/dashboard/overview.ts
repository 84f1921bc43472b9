import type { FleetState, WatchedCluster } from '../../telemetry/fleet-state.js';
import { type ClusterQueueStatus, type QueueStatus, readQueueStatus } from '../../telemetry/queue-status.js';
import type { ClusterHealth } from '../../inspect/list-gateways.js';
import { assess, byName, isServing } from '../../inspect/summary.js';
import { forEachGateway } from './in-steps.js';
import { ifRedisAnswers } from './refusals.js';
import { totalOf } from './trend.js';

interface GatewayCounts {
  total: number;
  /** By the objects as they are now, whatever the stored status says. */
  ready: number;
  /** Those whose status is behind their objects, and how many of them a paused tenant explains. */
  stale: number;
  staleWhilePaused: number;
}

interface ClusterOverview extends ClusterHealth {
  /** Absent until the cluster is synced. */
  gateways?: GatewayCounts;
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
  /** What /readyz says. */
  problems: string[];
  /** Set while Redis answers but takes no writes. */
  redisRefusal: string | undefined;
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
  const clusters = await Promise.all(
    state.clusters().map((cluster) => clusterOverview(cluster, state, status)),
  );
  return {
    now: Date.now(),
    identity: state.identity,
    // A leader shows that it lives by writing to Redis. While nobody can write, the Lease alone counts.
    leader: status && !status.leaderAlive && !state.redisRefusal ? undefined : state.leader,
    dryRun: !state.boards,
    problems: state.problems(),
    redisRefusal: state.redisRefusal,
    clusters: [...clusters, ...broken],
    queue: status && queueOverview(status),
  };
}

async function clusterOverview(
  { name, mode, cache }: WatchedCluster,
  state: FleetState,
  status?: QueueStatus,
): Promise<ClusterOverview> {
  return {
    name,
    mode,
    reachable: cache.informerSet.reachable,
    problem: cache.problems()[0],
    gateways: cache.synced.value ? await countGateways(cache, state) : undefined,
    queue: status?.clusters.find(({ cluster }) => cluster === name),
  };
}

async function countGateways(cache: WatchedCluster['cache'], state: FleetState): Promise<GatewayCounts> {
  const counts = { total: 0, ready: 0, stale: 0, staleWhilePaused: 0 };
  await forEachGateway(cache, (gateway) => {
    const assessment = assess(cache, gateway, state);
    counts.total++;
    if (isServing(assessment)) counts.ready++;
    if (assessment.stale) counts.stale++;
    if (assessment.stale && assessment.paused) counts.staleWhilePaused++;
  });
  return counts;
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
