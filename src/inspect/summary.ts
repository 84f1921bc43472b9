import type { ClusterCache } from '../watcher/cluster-cache.js';
import { classOfGateway, replicasOf, serviceTypeOf } from '../gateway/objects/names.js';
import type { Address, ServicePort, TenantGateway } from '../gateway/objects/types.js';
import { addressesOf } from '../gateway/addresses.js';
import { ifOurs } from '../gateway/ownership.js';
import { liveReadiness, storedReadiness } from './assessment.js';

/** A cluster whose gateways, Services and Deployments have been listed. */
export interface ListedCluster {
  name: string;
  cache: ClusterCache;
}

/** Fields are picked one by one: a spec's `configMapData` and annotations may hold secrets. */
export interface GatewaySummary {
  cluster: string;
  name: string;
  tenant: string;
  ready: boolean;
  reason: string;
  message: string;
  type: string;
  ingressClass: string;
  replicas: number;
  availableReplicas: number;
  ports: ServicePort[];
  addresses: Address[];
  createdAt: string | undefined;
}

export function summarize({ name: cluster, cache }: ListedCluster, gateway: TenantGateway): GatewaySummary {
  const { metadata, spec, status } = gateway;
  const { holds, reason, message } = storedReadiness(gateway) ?? liveReadiness(cache, gateway);
  // What the status lacks, because the CRD prunes it or nothing has written it, comes from its source.
  const service = ifOurs(cache.informers.services.get(metadata.name));
  const deployment = ifOurs(cache.informers.deployments.get(metadata.name));
  return {
    cluster,
    name: metadata.name,
    tenant: spec.tenant ?? '',
    ready: holds,
    reason,
    message,
    type: serviceTypeOf(gateway),
    ingressClass: classOfGateway(gateway),
    replicas: replicasOf(gateway),
    availableReplicas: status?.availableReplicas ?? deployment?.status?.availableReplicas ?? 0,
    ports: status?.ports ?? service?.spec.ports ?? [],
    addresses: status?.addresses ?? addressesOf(service),
    createdAt: metadata.creationTimestamp,
  };
}

/** Ordered by cluster, then name. */
export function summarizeAll(clusters: ListedCluster[]): GatewaySummary[] {
  return clusters
    .toSorted(byName)
    .flatMap((cluster) =>
      Array.from(cluster.cache.informers.gateways.values(), (each) => summarize(cluster, each)).sort(byName),
    );
}

/** By code unit, so that no locale changes the order. */
export function byName(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : Number(a.name > b.name);
}
