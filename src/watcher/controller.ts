import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { RequestSink } from '../queue/outbox.js';
import { messageOf } from '../runtime/errors.js';
import { onAbort } from '../runtime/lifecycle.js';
import type { Log } from '../runtime/log.js';
import type { ClusterCache } from './cluster-cache.js';
import { StatusConflicts } from './status-conflicts.js';
import type { Write } from '../gateway/plan.js';
import { dueWrites } from '../providers/providers.js';
import type { Observation } from '../gateway/observation.js';
import type { Cause, Snapshot } from '../worker/snapshot.js';

/** How many gateways a pass plans before it lets fresh events in. */
const PASS_CHUNK = 100;

/** The gateways that one controller answers for: a whole cache, or a part of one. */
export type GatewayView = Pick<ClusterCache, 'names' | 'observe' | 'requests' | 'invalidations'>;

export interface Evaluation {
  name: string;
  cause: Cause;
  /** Absent when the gateway is gone, or is another controller's now. */
  observation: Observation | undefined;
  writes: Write[];
  wasDue: boolean;
}

export interface ControllerOptions {
  namespace: string;
  tenantRate?: number;
  log: Log;
  onEvaluated: (evaluation: Evaluation) => void;
}

/** Plans from the cache, and keeps a gateway's request in the sink for as long as writes are due. */
export class GatewayController {
  /** When each due gateway became so, oldest first. */
  readonly #due = new Map<string, { since: number; background: boolean }>();

  readonly #conflicts: StatusConflicts;

  constructor(
    private readonly view: GatewayView,
    private readonly sink: RequestSink,
    private readonly options: ControllerOptions,
  ) {
    this.#conflicts = new StatusConflicts(options.log);
  }

  get oldestDueSince(): number | undefined {
    const [oldest] = this.#due.values();
    return oldest?.since;
  }

  run(signal: AbortSignal): Promise<void> {
    this.view.requests.add((name, cause) => this.#evaluate(name, cause, cause === 'resync'), signal);
    this.view.invalidations.add((cause) => void this.#pass(cause, signal), signal);
    void this.#pass('start', signal);
    return new Promise((resolve) =>
      // Within the abort itself, so that a successor's requests cannot be the ones withdrawn.
      onAbort(signal, () => {
        for (const name of this.#due.keys()) this.#settle(name, true);
        this.#conflicts.close();
        resolve();
      }),
    );
  }

  async #pass(cause: Cause, signal: AbortSignal): Promise<void> {
    for (const [at, name] of this.view.names().entries()) {
      if (at % PASS_CHUNK === PASS_CHUNK - 1) await yieldToEvents();
      if (signal.aborted) return;
      // One that is due is on its way already, and a pass must not cut its back-off short.
      if (!this.#due.has(name) || cause === 'schema' || cause === 'pod') this.#evaluate(name, cause, true);
    }
  }

  #evaluate(name: string, cause: Cause, background: boolean): void {
    const { namespace, tenantRate, log, onEvaluated } = this.options;
    try {
      const observation = this.view.observe(name);
      const writes = observation ? dueWrites(observation, new Date()) : [];
      const earlier = this.#due.get(name);
      if (!observation || cause === 'service' || cause === 'deployment') this.#conflicts.forget(name);
      const overwritten = cause === 'gateway' && !earlier && writes[0]?.type === 'status' && observation;
      if (
        overwritten &&
        this.#conflicts.defers(observation.gateway, () => this.#evaluate(name, 'lost', true))
      )
        return;
      if (observation && writes.length > 0) {
        const due = {
          since: earlier?.since ?? Date.now(),
          background: background && (earlier?.background ?? true),
        };
        this.#due.set(name, due);
        this.sink.put({
          request: { namespace, name },
          group: observation.gateway.spec.tenant,
          background: due.background,
          snapshot: { observation, cause, dueSince: due.since, tenantRate } satisfies Snapshot,
          onLost: () => this.#evaluate(name, 'lost', true),
        });
      } else if (earlier) {
        // A newer gateway version makes the last snapshot harmless: its conditional write would fail.
        this.#settle(name, cause !== 'gateway' || !observation);
      }
      onEvaluated({ name, cause, observation, writes, wasDue: earlier !== undefined });
    } catch (error) {
      log.error(`cannot plan: ${messageOf(error)}`, { gateway: name });
    }
  }

  #settle(name: string, urgent: boolean): void {
    this.#due.delete(name);
    this.sink.withdraw({ namespace: this.options.namespace, name }, urgent);
  }
}
