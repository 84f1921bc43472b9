import { Gauge } from 'prom-client';
import type { FleetState } from './fleet-state.js';
import type { Metrics } from './registry.js';

/** Members do not affect /readyz, so this is what a rollout or an alert can wait on. */
export function fleetMetrics({ registry }: Metrics, state: FleetState): void {
  new Gauge({
    name: 'gateway_reconciler_fleet_synced',
    help: "Whether this watcher's caches of every cluster are complete.",
    registers: [registry],
    collect() {
      this.set(Number(state.allSynced));
    },
  });
}
