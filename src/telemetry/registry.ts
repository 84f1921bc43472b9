import { Counter, Gauge, type Histogram, Registry } from 'prom-client';
import type { Cluster } from '../clusters/fleet.js';

/** The labels by which boards and alerts made for controller-runtime find a controller. */
export const CONTROLLER = { controller: 'tenantgateway' };
export const WORKQUEUE = { name: 'tenantgateway', ...CONTROLLER };
export const WORKQUEUE_LABELS = ['name', 'controller', 'cluster'];

/** The metrics of every role. Not prom-client's defaults: those keep a timer running that cannot be stopped. */
export class Metrics {
  readonly registry = new Registry();
  readonly #apiCalls = this.counter('rest_client_requests_total', 'Calls to the API server.', [
    'cluster',
    'method',
    'code',
  ]);

  constructor() {
    const registers = [this.registry];
    new Gauge({
      name: 'process_resident_memory_bytes',
      help: 'Resident memory.',
      registers,
      collect() {
        this.set(process.memoryUsage.rss());
      },
    });
    new Counter({
      name: 'process_cpu_seconds_total',
      help: 'User and system CPU time.',
      registers,
      collect() {
        const { user, system } = process.cpuUsage();
        this.reset();
        this.inc((user + system) / 1e6);
      },
    });
  }

  counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  /** Counts a cluster's API calls while `body` runs, and then drops every series of that cluster. */
  async during({ name: cluster, client }: Cluster, body: () => Promise<void>): Promise<void> {
    const counting = new AbortController();
    client.calls.add(
      (method, status) => this.#apiCalls.inc({ cluster, method, code: status || '<error>' }),
      counting.signal,
    );
    try {
      await body();
    } finally {
      counting.abort();
      await this.#forget(cluster);
    }
  }

  async #forget(cluster: string): Promise<void> {
    for (const { name } of this.registry.getMetricsAsArray()) {
      const metric = this.registry.getSingleMetric(name) as Counter | Histogram | Gauge;
      if (metric instanceof Gauge) continue; // Worked out afresh at each scrape.
      for (const { labels } of (await metric.get()).values) {
        const series = Object.entries(labels).filter(([label]) => label !== 'le');
        if (labels.cluster === cluster) metric.remove(Object.fromEntries(series) as Record<string, string>);
      }
    }
  }
}
