import type { ClusterHealth } from '../../inspect/list-gateways.js';
import type { GatewaySummary } from '../../inspect/summary.js';
import { summarizePorts } from '../../gateway/ports.js';
import { table } from './table.js';

export function gatewayTable(gateways: GatewaySummary[], withCluster: boolean): string[] {
  if (gateways.length === 0) return ['No gateways.'];
  const skipped = withCluster ? 0 : 1;
  const header = ['CLUSTER', 'NAME', 'TENANT', 'READY', 'REASON', 'REPLICAS', 'PORTS', 'ADDRESSES'];
  const rows = gateways.map((gateway) => [
    gateway.cluster,
    gateway.name,
    gateway.tenant,
    gateway.ready ? 'True' : 'False',
    gateway.reason,
    `${gateway.availableReplicas}/${gateway.replicas}`,
    summarizePorts(gateway.ports),
    gateway.addresses.map(({ value }) => value).join(','),
  ]);
  return table(
    header.slice(skipped),
    rows.map((row) => row.slice(skipped)),
  );
}

export function clusterTable(clusters: ClusterHealth[]): string[] {
  return table(
    ['CLUSTER', 'MODE', 'REACHABLE', 'PROBLEM'],
    clusters.map(({ name, mode = '', reachable, problem = '' }) => [
      name,
      mode,
      reachable ? 'True' : 'False',
      problem,
    ]),
  );
}
