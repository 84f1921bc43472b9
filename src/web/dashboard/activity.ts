import type { FleetState } from '../../telemetry/fleet-state.js';
import type { Failure } from '../../queue/failures.js';
import { keyOf } from '../../queue/request.js';
import { type PastReconcile, readHistory } from './history.js';
import { type FoundGateway, requestFor } from './lookup.js';
import { ifRedisAnswers, NO_QUEUE, REDIS_AWAY } from './refusals.js';

/** What the queue knows of one gateway. It is apart from the explanation, which needs no Redis. */
export interface Activity {
  now: number;
  tenantPaused: boolean;
  /** Set while the cached objects may be out of date. */
  clusterProblem: string | undefined;
  /** Why the rest is absent. */
  queueProblem?: string;
  queuePaused?: boolean;
  failure?: Failure;
  history?: PastReconcile[];
}

export async function readActivity(state: FleetState, { cluster, gateway }: FoundGateway): Promise<Activity> {
  const { queue, cache } = cluster;
  const known = {
    now: Date.now(),
    tenantPaused: state.isPaused(gateway.spec.tenant),
    clusterProblem: cache.problems()[0],
  };
  if (!queue) return { ...known, queueProblem: NO_QUEUE };
  const key = keyOf(requestFor(cluster, gateway.metadata.name));
  const answers = await ifRedisAnswers(
    Promise.all([queue.bull.isPaused(), queue.failures.get(key), readHistory(queue, gateway)]),
  );
  if (!answers) return { ...known, queueProblem: REDIS_AWAY };
  const [queuePaused, failure, history] = answers;
  return { ...known, queuePaused, failure, history };
}
