import { hasWrittenStatus } from '../gateway/objects/names.js';
import { STARTING } from '../gateway/readiness.js';
import { findCondition } from '../kube/conditions.js';
import type { EventRecorder } from '../kube/event-recorder.js';
import type { Collection } from '../kube/objects.js';
import type { Evaluation } from './controller.js';
import { providerOf, readiness } from '../providers/providers.js';

/** Records an Event when a gateway's Ready reason has changed and no write is due, also if the CRD prunes conditions. */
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
    if (writes.length > 0 && this.#reasons.has(name)) return;
    const { holds, reason, message } = readiness(observation);
    if (!this.#reasons.has(name)) {
      // A restart must not repeat every gateway's Event. A blocker does get one where the CRD keeps no conditions,
      // since nothing else would show it.
      const blocked = !holds && reason !== 'Deleting' && providerOf(observation).blocker(observation);
      const found = cause !== 'gateway' && hasWrittenStatus(gateway) && !blocked ? reason : '';
      this.#reasons.set(name, findCondition(gateway.status?.conditions, 'Ready')?.reason ?? found);
    }
    if (writes.length > 0 || this.#reasons.get(name) === reason) return;
    // Every new gateway waits for its first pod, which is worth no warning.
    if (this.#reasons.get(name) === '' && message === STARTING) return;
    this.#reasons.set(name, reason);
    const type = holds || reason === 'Deleting' ? 'Normal' : 'Warning';
    this.recorder.record(this.gateways, gateway, { type, reason: holds ? 'Ready' : reason, message });
  }
}
