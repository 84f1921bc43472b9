import type { FleetState } from '../../telemetry/fleet-state.js';
import type { Failure } from '../../queue/failures.js';
import { keyOf } from '../../queue/request.js';
import type { WorkQueue } from '../../queue/work-queue.js';
import { type PastReconcile, readHistory } from './history.js';
import { type FoundGateway, prefixProblem, requestFor } from './lookup.js';
import { ifRedisAnswers, NO_QUEUE, REDIS_AWAY } from './refusals.js';

interface PendingJob {
  jobId: string;
  state: 'waiting' | 'running';
}

/** What the queue knows of one gateway. It has its own route, so that the explanation needs no Redis. */
export interface Activity {
  now: number;
  /** Set while the cached objects may be out of date. */
  clusterProblem: string | undefined;
  /** Set while Redis answers but takes no writes. */
  redisRefusal: string | undefined;
  /** Why the fields below are absent. */
  queueProblem?: string;
  /** The queue's name in bull-board, for links to jobs. */
  queueName?: string;
  queuePaused?: boolean;
  failure?: Failure;
  pending?: PendingJob;
  history?: PastReconcile[];
}

export async function readActivity(state: FleetState, { cluster, gateway }: FoundGateway): Promise<Activity> {
  const { queue, cache } = cluster;
  const known = {
    now: Date.now(),
    clusterProblem: cache.problems()[0],
    redisRefusal: state.redisRefusal,
  };
  if (!queue) return { ...known, queueProblem: NO_QUEUE };
  const taken = prefixProblem(state);
  if (taken) return { ...known, queueProblem: taken };
  const key = keyOf(requestFor(cluster, gateway.metadata.name));
  const answers = await ifRedisAnswers(
    Promise.all([
      queue.isPaused(),
      queue.failures.get(key),
      readPending(queue, key),
      readHistory(queue, gateway),
    ]),
  );
  if (!answers) return { ...known, queueProblem: REDIS_AWAY };
  const [queuePaused, failure, pending, history] = answers;
  return {
    ...known,
    queueName: `${cluster.name}.${queue.bull.name}`,
    queuePaused,
    failure,
    pending,
    history,
  };
}

/** Equal requests merge, so a gateway has at most one job that waits or runs. */
async function readPending({ bull }: WorkQueue, key: string): Promise<PendingJob | undefined> {
  const jobId = await bull.getDeduplicationJobId(key);
  if (!jobId) return undefined;
  const state = await bull.getJobState(jobId);
  if (state === 'completed' || state === 'failed' || state === 'unknown') return undefined;
  return { jobId, state: state === 'active' ? 'running' : 'waiting' };
}
