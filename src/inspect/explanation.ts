import type { TenantGateway } from '../gateway/objects/types.js';
import { type ObjectTree, objectTreeOf } from './object-tree.js';
import { pauseNote, type Pauses } from './pauses.js';
import { type GatewaySummary, isServing, type ListedCluster, summarize } from './summary.js';

/** Conditions of other writers are left out: we cannot know what their messages hold. */
const OUR_CONDITIONS = ['Ready', 'Applied', 'IngressesSupported'];

export interface Explanation extends GatewaySummary, ObjectTree {
  conditions: { type: string; status: string; reason: string; message: string }[];
  /** What else a reader should know: a stale status, a pause, a spec not carried out, kinds that we cannot see. */
  notes: string[];
}

export function explain(cluster: ListedCluster, gateway: TenantGateway, pauses: Pauses): Explanation {
  const { pods, ingresses } = cluster.cache.informers;
  const summary = summarize(cluster, gateway, pauses);
  const { tenant, reason, message, stale, paused, classNote } = summary;
  const serving = isServing(summary);
  const tree = objectTreeOf(cluster.cache, gateway, {
    holds: serving,
    reason: stale?.reason ?? reason,
    message,
  });
  const conditions = (gateway.status?.conditions ?? [])
    .filter(({ type }) => OUR_CONDITIONS.includes(type))
    .map(({ type, status, reason = '', message = '' }) => ({ type, status, reason, message }));
  const notes = [
    stale?.message,
    paused && pauseNote(tenant),
    ...conditions.map(
      (each) =>
        each.status === 'False' &&
        each.type !== 'Ready' &&
        each.message !== message &&
        `${each.type} is False (${each.reason}): ${each.message}`,
    ),
    classNote,
    !pods.synced && 'Pods are left out, because they could not be listed.',
    !ingresses.synced && 'Ingresses are left out, because they could not be listed.',
  ];
  return { ...summary, conditions, notes: notes.filter((note) => typeof note === 'string'), ...tree };
}
