import type { ClusterHealth } from '../../inspect/list-gateways.js';
import type { StatusRow } from '../../inspect/summary.js';
import { summarizePorts } from '../../gateway/ports.js';
import { table } from './table.js';

export function gatewayTable(gateways: StatusRow[], withCluster: boolean): string[] {
  if (gateways.length === 0) return ['No gateways.'];
  const withNote = gateways.some(noteOf);
  const shown = (row: string[]): string[] => row.slice(withCluster ? 0 : 1, withNote ? undefined : -1);
  const header = ['CLUSTER', 'NAME', 'TENANT', 'READY', 'REASON', 'REPLICAS', 'PORTS', 'ADDRESSES', 'NOTE'];
  const rows = gateways.map((gateway) => [
    gateway.cluster,
    gateway.name,
    gateway.tenant,
    gateway.ready ? 'True' : 'False',
    gateway.reason,
    `${gateway.availableReplicas}/${gateway.replicas}`,
    summarizePorts(gateway.ports),
    gateway.addresses.map(({ value }) => value).join(','),
    noteOf(gateway),
  ]);
  return table(shown(header), rows.map(shown));
}

function noteOf({ stale, paused, reason, message, classNote }: StatusRow): string {
  const notes = [
    paused && 'The tenant is paused.',
    stale?.message ?? (paused && reason === 'Deleting' && message),
    classNote,
  ];
  return notes.filter(Boolean).join(' ');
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
