import { Listeners } from '../runtime/listeners.js';
import type { TopologyNode } from '../topology/model.js';
import type { Topology } from '../topology/topology.js';
import type { GatewayKinds } from './gateway-topology.js';
import type { Pod, PodTrouble } from '../gateway/objects/types.js';

type Node = TopologyNode<GatewayKinds>;

/**
 * Why each Deployment's pods are stuck. Of all pod events, it passes on those that change that answer.
 * An event touches only its own pod: a Deployment can have thousands of evicted ones.
 */
export class PodTroubles {
  readonly changes = new Listeners<[deployment: string]>();
  /** For each Deployment, the pods that have each trouble. No map or set in it is empty. */
  readonly #troubled = new Map<string, Map<PodTrouble, Set<Node>>>();

  constructor(topology: Topology<GatewayKinds>) {
    topology.onRelation(({ type, parent, child }) => {
      this.#record(parent, child, type === 'linked' ? troubleOf(child) : undefined);
    });
    topology.onNode(({ type, node }) => {
      if (node.kind !== 'Pod' || type !== 'updated') return;
      for (const parent of topology.parents(node)) this.#record(parent, node, troubleOf(node));
    });
  }

  of(deployment: string): readonly PodTrouble[] {
    return [...(this.#troubled.get(deployment)?.keys() ?? [])].sort();
  }

  #record({ kind, name }: Node, pod: Node, trouble: PodTrouble | undefined): void {
    if (kind !== 'Deployment' || (!trouble && !this.#troubled.has(name))) return;
    const before = this.of(name).join();
    const troubles = this.#troubled.get(name) ?? new Map<PodTrouble, Set<Node>>();
    for (const [other, pods] of troubles) {
      if (other !== trouble && pods.delete(pod) && pods.size === 0) troubles.delete(other);
    }
    if (trouble) troubles.set(trouble, (troubles.get(trouble) ?? new Set<Node>()).add(pod));
    if (troubles.size > 0) this.#troubled.set(name, troubles);
    else this.#troubled.delete(name);
    if (this.of(name).join() !== before) this.changes.emit(name);
  }
}

function troubleOf({ object }: Node): PodTrouble | undefined {
  return (object as Pod).digest?.trouble;
}
