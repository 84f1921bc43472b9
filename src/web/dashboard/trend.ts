import type { FleetState } from '../../telemetry/fleet-state.js';
import { readQueueStatus } from '../../telemetry/queue-status.js';
import type { Boards, WorkerReport, WorkTally } from '../../telemetry/reports.js';
import { BEAT_MS } from '../../queue/presence.js';
import { repeat, withDeadline } from '../../runtime/lifecycle.js';
import { prefixProblem } from './lookup.js';

/** Five minutes. */
const MAX_SAMPLES = 150;

export interface Sample {
  at: number;
  backlog: number;
  oldestMs: number;
  runsPerSecond: number;
  failuresPerSecond: number;
  /** The mean time from event to write. Absent if nothing was written. */
  latencyMs: number | undefined;
}

/** The recent past of the queue, for the plots. While Redis cannot be used, no sample is taken. */
export class Trend {
  readonly samples: Sample[] = [];

  constructor(private readonly state: FleetState) {}

  async run(signal: AbortSignal): Promise<void> {
    const { boards } = this.state;
    if (!boards) return;
    await repeat(BEAT_MS, signal, async () => {
      if (prefixProblem(this.state)) return;
      const sample = await withDeadline(this.#take(boards), BEAT_MS, 'Redis', signal).catch(() => undefined);
      if (sample && this.samples.push(sample) > MAX_SAMPLES) this.samples.shift();
    });
  }

  async #take(boards: Boards): Promise<Sample> {
    const { state } = this;
    const workers = [...(await boards.workers.read()).values()];
    const own = state.report();
    const leader = own.leading ? own : (await boards.watchers.read()).get(state.leader ?? '');
    const due = Object.values(leader?.clusters ?? {});
    const oldestMs = Math.max(0, ...due.map((each) => each?.oldestMs ?? 0));
    // With nothing due the queues are empty, so an idle watcher need not ask each of them.
    const idle = leader !== undefined && oldestMs === 0 && due.every((each) => !each?.held);
    const written = totalOf(workers, 'written');
    return {
      at: Date.now(),
      backlog: idle ? 0 : (await readQueueStatus(state)).backlog,
      oldestMs,
      runsPerSecond: totalOf(workers, 'runsPerSecond'),
      failuresPerSecond: totalOf(workers, 'failuresPerSecond'),
      latencyMs: written > 0 ? totalOf(workers, 'latencyMsSum') / written : undefined,
    };
  }
}

/** One figure, summed over workers and their clusters. */
export function totalOf(workers: WorkerReport[], figure: keyof WorkTally): number {
  return workers
    .flatMap(({ clusters }) => Object.values(clusters))
    .reduce((sum, tally) => sum + (tally?.[figure] ?? 0), 0);
}
