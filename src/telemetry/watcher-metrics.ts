import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { Gauge } from 'prom-client';
import type { FleetState } from './fleet-state.js';
import { type QueueStatus, readQueueStatus } from './queue-status.js';
import type { ClusterCache } from '../watcher/cluster-cache.js';
import { readiness } from '../providers/providers.js';
import { type Metrics, WORKQUEUE, WORKQUEUE_LABELS } from './registry.js';

type Sample = [labels: Record<string, string>, value: number];

export interface WatcherCounters {
  added(count: number): void;
  filtered(kind: string): void;
  repaired(): void;
}

/** Registers a watcher's metrics. Returns, for a cluster, its counters. */
export function watcherMetrics(
  metrics: Metrics,
  state: FleetState,
  leaseName: string,
): (cluster: string) => WatcherCounters {
  registerGauges(metrics, state, leaseName);
  const adds = metrics.counter('workqueue_adds_total', 'Requests added to the queue.', WORKQUEUE_LABELS);
  const filtered = metrics.counter(
    'gateway_reconciler_events_filtered_total',
    'Events that could not change a status.',
    ['cluster', 'kind'],
  );
  const repairs = metrics.counter(
    'gateway_reconciler_resync_repairs_total',
    'Gateways that only a new list showed to be wrong.',
    ['cluster'],
  );
  return (cluster) => {
    adds.inc({ ...WORKQUEUE, cluster }, 0);
    repairs.inc({ cluster }, 0);
    for (const kind of ['Service', 'Deployment']) filtered.inc({ cluster, kind }, 0);
    return {
      added: (count) => adds.inc({ ...WORKQUEUE, cluster }, count),
      filtered: (kind) => filtered.inc({ cluster, kind }),
      repaired: () => repairs.inc({ cluster }),
    };
  };
}

function registerGauges({ registry }: Metrics, state: FleetState, leaseName: string): void {
  const gauge = (
    name: string,
    help: string,
    labelNames: string[],
    samples: () => Sample[] | Promise<Sample[]>,
  ): Gauge =>
    new Gauge({
      name,
      help,
      labelNames,
      registers: [registry],
      async collect() {
        const current = await samples();
        this.reset();
        this.remove({}); // A gauge with no labels is reset to 0, which is not the same as unknown.
        for (const [labels, value] of current) this.set(labels, value);
      },
    });
  // What all replicas can see comes from the leader alone, so that sums count it once.
  const leading = (): boolean => state.report().leading;
  let reading: Promise<QueueStatus | undefined> | undefined;
  const fromQueue = (samples: (status: QueueStatus) => Sample[]) => async (): Promise<Sample[]> => {
    if (!leading()) return [];
    reading ??= readQueueStatus(state)
      .catch(() => undefined)
      .finally(() => (reading = undefined));
    const status = await reading;
    return status ? samples(status) : [];
  };

  gauge('leader_election_master_status', 'Whether this watcher leads.', ['name'], () => [
    [{ name: leaseName }, Number(leading())],
  ]);
  gauge(
    'workqueue_depth',
    'Requests that wait in the queue.',
    WORKQUEUE_LABELS,
    fromQueue(({ clusters }) => clusters.map(({ cluster, waiting }) => [{ ...WORKQUEUE, cluster }, waiting])),
  );
  gauge(
    'gateway_reconciler_workers',
    'Workers that report in.',
    [],
    fromQueue(({ workers }) => [[{}, workers.size]]),
  );
  gauge(
    'gateway_reconciler_oldest_request_age_seconds',
    'How long the oldest due gateway has waited.',
    ['cluster'],
    () =>
      Object.entries(state.report().clusters).map(([cluster, report]) => [
        { cluster },
        (report?.oldestMs ?? 0) / 1000,
      ]),
  );
  gauge('gateway_reconciler_held_requests', 'Requests that tenant policies hold back.', ['cluster'], () =>
    Object.entries(state.report().clusters).map(([cluster, report]) => [{ cluster }, report?.held ?? 0]),
  );
  gauge(
    'gateway_reconciler_gateways',
    'Gateways, by readiness.',
    ['cluster', 'ready', 'reason'],
    async () => {
      const samples: Sample[] = [];
      for (const { name, cache } of leading() ? state.clusters() : [])
        samples.push(...(await countByReason(name, cache)));
      return samples;
    },
  );
  gauge(
    'gateway_reconciler_cluster_reachable',
    'Whether this watcher reaches the cluster.',
    ['cluster'],
    () => [
      ...state
        .clusters()
        .map(({ name, cache }): Sample => [{ cluster: name }, Number(cache.informerSet.reachable)]),
      ...state.brokenMembers().map(({ name }): Sample => [{ cluster: name }, 0]),
    ],
  );
  gauge(
    'gateway_reconciler_cluster_synced',
    "Whether this watcher's caches of the cluster are complete.",
    ['cluster'],
    () => state.clusters().map(({ name, cache }) => [{ cluster: name }, Number(cache.synced.value)]),
  );
}

/** In steps, so that a scrape of many gateways holds up no change. */
async function countByReason(cluster: string, cache: ClusterCache): Promise<Sample[]> {
  const samples = new Map<string, Sample>();
  for (const [at, name] of (cache.synced.value ? cache.names() : []).entries()) {
    if (at % 200 === 0) await yieldToEvents();
    const observation = cache.observe(name);
    if (!observation) continue;
    const { holds, reason } = readiness(observation);
    const sample = samples.get(reason) ?? [{ cluster, ready: String(holds), reason }, 0];
    sample[1]++;
    samples.set(reason, sample);
  }
  return [...samples.values()];
}
