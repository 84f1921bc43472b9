import equal from 'fast-deep-equal';
import type { Change } from '../kube/informer.js';
import type { NamespacedName } from '../queue/request.js';
import type { Deployment } from './objects/types.js';
import { ownerRequests, sameOwners } from './service-handler.js';

/** A rollout makes many updates. Only those to availability, replicas, images or owners count. */
export function deploymentRequests(change: Change<Deployment>): NamespacedName[] {
  const { old, current } = change;
  const unchanged = old && current && equal(whatCounts(old), whatCounts(current)) && sameOwners(old, current);
  return unchanged ? [] : ownerRequests(change);
}

function whatCounts({ spec, status }: Deployment): unknown[] {
  return [status?.availableReplicas ?? 0, spec.replicas, spec.template.spec.containers];
}
