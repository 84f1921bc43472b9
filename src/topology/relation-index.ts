import { MultiMap } from '../runtime/multi-map.js';
import type { Relation, TopologyObject } from './model.js';
import type { Node } from './node.js';

export type AnyRelation = Relation<Record<string, TopologyObject>>;

/** The two sides of the index. There is one pair for each namespace, if both kinds are namespaced. */
interface Sides {
  parents: MultiMap<Node>;
  children: MultiMap<Node>;
  size: number;
}

/**
 * Finds the links of one relation without storing them. A parent *wants* keys and a child *offers*
 * keys; they are linked when the child offers all that the parent wants.
 */
export class RelationIndex {
  readonly #byNamespace = new Map<string | undefined, Sides>();

  constructor(
    readonly relation: AnyRelation,
    private readonly withinNamespace: boolean,
  ) {}

  add(node: Node): void {
    const namespace = this.#namespaceOf(node);
    const sides = this.#byNamespace.get(namespace) ?? {
      parents: new MultiMap(),
      children: new MultiMap(),
      size: 0,
    };
    this.#byNamespace.set(namespace, sides);
    sides.size++;
    if (node.kind === this.relation.child) {
      for (const key of this.keysOf(node)) sides.children.add(key, node);
      return;
    }
    // A matching child offers all of a parent's keys, so index the parent by one. The rarest keeps look-ups short.
    const key = leastBy(this.keysOf(node), (each) => sides.parents.count(each) + sides.children.count(each));
    if (key !== undefined) sides.parents.add(key, node);
  }

  delete(node: Node): void {
    const namespace = this.#namespaceOf(node);
    const sides = this.#byNamespace.get(namespace);
    if (!sides) return;
    const side = node.kind === this.relation.child ? sides.children : sides.parents;
    for (const key of this.keysOf(node)) side.delete(key, node);
    if (--sides.size === 0) this.#byNamespace.delete(namespace);
  }

  childrenOf(parent: Node): Node[] {
    const children = this.#byNamespace.get(this.#namespaceOf(parent))?.children;
    const wanted = this.keysOf(parent);
    const key = leastBy(wanted, (each) => children?.count(each) ?? 0);
    if (key === undefined || !children) return [];
    const candidates = [...children.get(key)];
    return wanted.length === 1
      ? candidates
      : candidates.filter((child) => offersAll(this.keysOf(child), wanted));
  }

  parentsOf(child: Node): Node[] {
    const parents = this.#byNamespace.get(this.#namespaceOf(child))?.parents;
    const offered = this.keysOf(child);
    const candidates = offered.flatMap((key) => [...(parents?.get(key) ?? [])]);
    return candidates.filter((parent) => offersAll(offered, this.keysOf(parent)));
  }

  /** How many nodes at the other end point at this name. */
  countPointingAt(virtual: Node): number {
    const sides = this.#byNamespace.get(undefined);
    return (
      (virtual.kind === this.relation.child ? sides?.parents : sides?.children)?.count(virtual.name) ?? 0
    );
  }

  /** What a parent wants, or what a child offers. */
  keysOf({ kind, name, object }: Node): string[] {
    const { relation } = this;
    if (!object) return [name];
    const isChild = kind === relation.child;
    switch (relation.by) {
      case 'owner': {
        if (!isChild) return [name];
        const owners = (object.metadata.ownerReferences ?? []).filter(
          (owner) => owner.kind === relation.parent,
        );
        return [...new Set(owners.map((owner) => owner.name))];
      }
      case 'selector': {
        const labels = isChild ? object.metadata.labels : relation.selector(object);
        return Object.entries(labels ?? {}).map((pair) => pair.join('='));
      }
      case 'name': {
        const from = isChild ? relation.fromChild : relation.fromParent;
        const key = from ? from(object) : name;
        return key === undefined ? [] : [key];
      }
    }
  }

  #namespaceOf(node: Node): string | undefined {
    return this.withinNamespace ? node.namespace : undefined;
  }
}

function offersAll(offered: string[], wanted: string[]): boolean {
  return wanted.every((key) => offered.includes(key));
}

function leastBy(keys: string[], weight: (key: string) => number): string | undefined {
  return keys.length < 2 ? keys[0] : keys.reduce((least, key) => (weight(key) < weight(least) ? key : least));
}
