import { findCondition } from '../kube/conditions.js';
import type { EventRecorder } from '../kube/event-recorder.js';
import type { Collection } from '../kube/objects.js';
import type { Evaluation } from './controller.js';
import { blockerOf } from '../providers/nginx-operator/blockers.js';
import { readinessOf } from '../gateway/readiness.js';

/** Records an Event when a gateway settles on another Ready reason. It works where the CRD prunes conditions, too. */
export class ReadinessEvents {
  readonly #reasons = new Map<string, string>();

  constructor(
    private readonly recorder: EventRecorder,
    private readonly gateways: Collection,
  ) {}

  note({ name, cause, observation, writes }: Evaluation): void {
    if (!observation) {
      this.#reasons.delete(name);
      return;
    }
    const { gateway } = observation;
    const { holds, reason, message } = readinessOf(observation);
    if (!this.#reasons.has(name)) {
      // What we merely find on taking over is no news, unless it is a blocker that no status can show.
      const found = cause !== 'gateway' && gateway.status && !blockerOf(observation) ? reason : '';
      this.#reasons.set(name, findCondition(gateway.status?.conditions, 'Ready')?.reason ?? found);
    }
    if (writes.length > 0 || this.#reasons.get(name) === reason) return;
    this.#reasons.set(name, reason);
    const type = holds || reason === 'Deleting' ? 'Normal' : 'Warning';
    this.recorder.record(this.gateways, gateway, { type, reason: holds ? 'Ready' : reason, message });
  }
}
