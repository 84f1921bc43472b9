import type { JobResult } from '../worker/job.js';
import type { Run } from '../queue/consumer.js';
import type { WorkTally } from './reports.js';

const nothing = () => ({ since: performance.now(), runs: 0, failures: 0, written: 0, latencyMsSum: 0 });

/** Adds up a worker's runs between two reports. */
export class WorkMeter {
  #counts = nothing();

  count(run: Run<JobResult>): void {
    this.#counts.runs++;
    if ('failure' in run) {
      this.#counts.failures++;
    } else if (run.result.latencyMs !== undefined) {
      this.#counts.written++;
      this.#counts.latencyMsSum += run.result.latencyMs;
    }
  }

  take(running: number): WorkTally {
    const { since, runs, failures, written, latencyMsSum } = this.#counts;
    this.#counts = nothing();
    const seconds = Math.max(0.001, (this.#counts.since - since) / 1000);
    return {
      running,
      runsPerSecond: runs / seconds,
      failuresPerSecond: failures / seconds,
      written,
      latencyMsSum,
    };
  }
}
