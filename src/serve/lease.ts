import type { Collection } from '../kube/objects.js';

export const LEASE_NAME = 'gateway-reconciler';

export function leasesIn(namespace: string): Collection {
  return { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases', namespace };
}
