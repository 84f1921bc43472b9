import equal from 'fast-deep-equal';
import { Listeners } from '../runtime/listeners.js';
import type { Topology } from '../topology/topology.js';
import type { GatewayKinds } from './gateway-topology.js';
import type { Pod, PodTrouble } from '../gateway/objects/types.js';

const NONE: readonly PodTrouble[] = [];

/** Why each Deployment's pods are stuck. Of all pod events, it passes on those that change that answer. */
export class PodTroubles {
  readonly changes = new Listeners<[deployment: string]>();
  readonly #byDeployment = new Map<string, PodTrouble[]>();

  constructor(topology: Topology<GatewayKinds>) {
    topology.onNode(({ type, node }) => {
      if (node.kind !== 'Deployment') return;
      const pods = type === 'deleted' ? [] : topology.children(node);
      const troubles = [
        ...new Set(pods.flatMap(({ object }) => (object as Pod).digest?.trouble ?? [])),
      ].sort();
      if (equal(troubles, this.of(node.name))) return;
      if (troubles.length > 0) this.#byDeployment.set(node.name, troubles);
      else this.#byDeployment.delete(node.name);
      this.changes.emit(node.name);
    });
  }

  of(deployment: string): readonly PodTrouble[] {
    return this.#byDeployment.get(deployment) ?? NONE;
  }
}
