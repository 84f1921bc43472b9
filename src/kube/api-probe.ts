import { Flag } from '../runtime/flag.js';
import { sleep } from '../runtime/lifecycle.js';
import type { Log } from '../runtime/log.js';
import { Problem } from '../runtime/problem.js';
import type { KubeClient } from './client.js';
import { StartupCheck } from './startup-check.js';

const QUIET_MS = 30_000;
const TROUBLED_MS = 2000;

/**
 * Tells a process with no watches whether the API server is there, and accepts it. It asks rarely, since the
 * connection itself reports when it is lost, and again whenever that happens or another call fails.
 */
export class ApiProbe {
  readonly #problem: Problem;
  #answered = false;

  constructor(
    private readonly client: KubeClient,
    log: Log,
  ) {
    this.#problem = new Problem(log, 'the connection to the API server');
  }

  get problem(): string | undefined {
    return this.#problem.message ?? (this.#answered ? undefined : 'the API server has not answered yet');
  }

  async run(signal: AbortSignal): Promise<void> {
    const startup = new StartupCheck();
    const doubt = new Flag();
    this.client.calls.add((_method, status) => {
      if (status === 0 || status === 401 || status >= 500) doubt.set(true);
    }, signal);
    this.client.connectionLosses.add((error) => {
      // Trying a new connection can take as long again as noticing the silence did.
      if (error.silent) this.#problem.report(error);
      doubt.set(true);
    }, signal);
    while (!signal.aborted) {
      doubt.set(false);
      try {
        await this.client.readText('/version', signal);
        startup.worked();
        this.#answered = true;
        this.#problem.clear();
      } catch (error) {
        if (!signal.aborted) this.#problem.report(error, startup.failed(error) ? 'debug' : 'warn');
      }
      await sleep(TROUBLED_MS, signal);
      if (!this.#problem.error) await doubt.untilSet(signal, QUIET_MS - TROUBLED_MS);
    }
  }
}
