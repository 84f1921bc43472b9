import type { TenantGateway } from '../../gateway/objects/types.js';
import type { WorkQueue } from '../../queue/work-queue.js';
import type { JobResult } from '../../worker/job.js';

const MAX_HISTORY = 20;

export interface PastReconcile extends Omit<JobResult, 'outcome'> {
  outcome: JobResult['outcome'] | 'failed';
  jobId: string;
  finishedAt: number;
  durationMs: number;
  error?: string;
}

/** A gateway's last reconciles, newest first, from the finished jobs that the queue keeps anyway. */
export async function readHistory(queue: WorkQueue, { metadata }: TenantGateway): Promise<PastReconcile[]> {
  // Older jobs were those of an earlier gateway of this name.
  const createdAt = Date.parse(metadata.creationTimestamp ?? '') || 0;
  const jobs = await queue.jobs.finished(metadata.name, createdAt, MAX_HISTORY);
  return jobs.map(({ id, finishedAt, durationMs, result, error }) => ({
    ...((result as JobResult | null) ?? { outcome: 'failed', error }),
    jobId: id,
    finishedAt,
    durationMs,
  }));
}
