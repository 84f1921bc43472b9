import equal from 'fast-deep-equal';
import type { Change } from '../kube/informer.js';
import type { NamespacedName } from '../queue/request.js';
import type { Deployment } from './objects/types.js';
import { isStuck } from './rollout.js';
import { rolloutStage } from './rollout-gaps.js';
import { ownerRequests, sameOwners } from './service-handler.js';

/** A rollout makes many updates. One counts only if it changes what the gateway's status depends on. */
export function deploymentRequests(change: Change<Deployment>): NamespacedName[] {
  const { old, current } = change;
  const unchanged = old && current && equal(whatCounts(old), whatCounts(current)) && sameOwners(old, current);
  return unchanged ? [] : ownerRequests(change);
}

function whatCounts(deployment: Deployment): unknown[] {
  const { metadata, spec, status } = deployment;
  const rollout = [rolloutStage(deployment), isStuck(deployment), status?.conditions];
  return [spec, metadata.labels, metadata.deletionTimestamp, status?.availableReplicas ?? 0, rollout];
}
