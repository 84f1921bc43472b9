import type { Job } from 'bullmq';
import type { JobResult } from '../../worker/job.js';
import type { TenantGateway } from '../../gateway/objects/types.js';
import type { WorkQueue } from '../../queue/work-queue.js';

const MAX_HISTORY = 20;

export interface PastReconcile extends Omit<JobResult, 'outcome'> {
  outcome: JobResult['outcome'] | 'failed';
  jobId: string;
  finishedAt: number;
  durationMs: number;
  error?: string;
}

interface KeptJob {
  id: string;
  finishedAt: number;
  /** Ids start again after a flush, so an id alone does not identify a job. */
  identity: string;
}

/** The gateway of each kept job, so that a page that polls asks only about the new ones. */
const knownNames = new WeakMap<WorkQueue, Map<string, string | null>>();

/** A gateway's share of the jobs that the queue keeps anyway, newest first. Reconciling pays nothing for it. */
export async function readHistory(queue: WorkQueue, { metadata }: TenantGateway): Promise<PastReconcile[]> {
  const kept = (await Promise.all([keptJobs(queue, 'completed'), keptJobs(queue, 'failed')])).flat();
  const names = await namesOf(queue, kept);
  // Older jobs were those of an earlier gateway of this name.
  const createdAt = Date.parse(metadata.creationTimestamp ?? '') || 0;
  const own = kept
    .filter(({ identity, finishedAt }) => names.get(identity) === metadata.name && finishedAt >= createdAt)
    .sort((a, b) => b.finishedAt - a.finishedAt)
    .slice(0, MAX_HISTORY);
  const jobs = await Promise.all(own.map(({ id }) => queue.bull.getJob(id)));
  return jobs.flatMap((job) => (job ? describe(job) : []));
}

async function keptJobs({ connection, bull }: WorkQueue, state: 'completed' | 'failed'): Promise<KeptJob[]> {
  const reply = await connection.client.zrange(bull.toKey(state), 0, '-1', 'WITHSCORES');
  return reply.flatMap((id, at) =>
    at % 2 === 0 ? { id, finishedAt: Number(reply[at + 1]), identity: `${id}@${reply[at + 1]}` } : [],
  );
}

async function namesOf(queue: WorkQueue, jobs: KeptJob[]): Promise<Map<string, string | null>> {
  const known = knownNames.get(queue);
  const entries = jobs.map(async ({ id, identity }) => {
    const name = known?.get(identity) ?? (await queue.connection.client.hget(queue.bull.toKey(id), 'name'));
    return [identity, name] as const;
  });
  const names = new Map(await Promise.all(entries));
  knownNames.set(queue, names);
  return names;
}

function describe(job: Job): PastReconcile {
  const { finishedOn: finishedAt = 0, processedOn = finishedAt, failedReason } = job;
  const result = (job.returnvalue as JobResult | null) ?? { outcome: 'failed' as const, error: failedReason };
  return { ...result, jobId: job.id ?? '', finishedAt, durationMs: finishedAt - processedOn };
}
