import { findCondition } from '../kube/conditions.js';
import type { TenantGateway } from '../gateway/objects/types.js';
import { liveReadiness } from './assessment.js';
import { type ObjectTree, objectTreeOf } from './object-tree.js';
import { type GatewaySummary, type ListedCluster, summarize } from './summary.js';

export interface Explanation extends GatewaySummary, ObjectTree {
  /** What else a reader should know: a status that lags, a spec not carried out, kinds that we cannot see. */
  notes: string[];
}

export function explain(cluster: ListedCluster, gateway: TenantGateway): Explanation {
  const { pods, ingresses } = cluster.cache.informers;
  const summary = summarize(cluster, gateway);
  const { ready, reason, message } = summary;
  const live = liveReadiness(cluster.cache, gateway);
  const lags = live.holds !== ready;
  const applied = findCondition(gateway.status?.conditions, 'Applied');
  const notes = [
    lags && `The status is behind its objects, which now say ${live.reason}: ${live.message}`,
    ready && applied?.status === 'False' && applied.message,
    !pods.synced && 'Pods are left out, because they could not be listed.',
    !ingresses.synced && 'Ingresses are left out, because they could not be listed.',
  ];
  return {
    ...summary,
    notes: notes.filter((note) => typeof note === 'string'),
    ...objectTreeOf(cluster.cache, gateway, lags ? live : { holds: ready, reason, message }),
  };
}
