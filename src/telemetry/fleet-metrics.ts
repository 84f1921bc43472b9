import type { FleetState } from './fleet-state.js';
import type { Metrics } from './registry.js';

/** Members do not affect /readyz, so a rollout or an alert that cares about them needs this gauge. */
export function fleetMetrics(metrics: Metrics, state: FleetState): void {
  metrics.gauge(
    'gateway_reconciler_fleet_synced',
    "Whether this watcher's caches of every cluster are complete.",
    [],
    () => [[{}, Number(state.allSynced)]],
  );
}
