import equal from 'fast-deep-equal';
import { Listeners } from '../runtime/listeners.js';
import type {
  Kinds,
  NodeEvent,
  RelationEvent,
  Scope,
  TopologyNode,
  TopologyObject,
  TopologySchema,
} from './model.js';
import { Node, nodeKey } from './node.js';
import { type AnyRelation, RelationIndex } from './relation-index.js';
import { validateSchema } from './validate.js';

interface KindTable {
  scope: Scope;
  nodes: Map<string, Node>;
  /** The relations in which this kind is the parent, and those in which it is the child. */
  down: RelationIndex[];
  up: RelationIndex[];
}

type Event =
  | { type: NodeEvent<unknown>['type']; node: Node }
  | { type: 'linked' | 'unlinked'; parent: Node; child: Node };

/** A graph of objects whose links follow from declared relations, whichever end arrives first. */
export class Topology<K extends Kinds<K>> {
  readonly #tables = new Map<string, KindTable>();
  readonly #nodeEvents = new Listeners<[NodeEvent<K>]>();
  readonly #relationEvents = new Listeners<[RelationEvent<K>]>();

  constructor(schema: TopologySchema<K>) {
    const kinds: Record<string, Scope> = schema.kinds;
    const relations = schema.relations as AnyRelation[];
    validateSchema(kinds, relations);
    for (const [kind, scope] of Object.entries(kinds))
      this.#tables.set(kind, { scope, nodes: new Map(), down: [], up: [] });
    for (const relation of relations) {
      const namespaced = kinds[relation.parent] === 'namespaced' && kinds[relation.child] === 'namespaced';
      const index = new RelationIndex(relation, namespaced);
      this.#table(relation.parent).down.push(index);
      this.#table(relation.child).up.push(index);
    }
  }

  get<Kind extends keyof K>(kind: Kind, name: string, namespace?: string): TopologyNode<K, Kind> | undefined {
    return this.#table(kind).nodes.get(nodeKey(name, namespace)) as TopologyNode<K, Kind> | undefined;
  }

  parents(node: TopologyNode<K>): TopologyNode<K>[] {
    return this.#parents(node as Node) as TopologyNode<K>[];
  }

  children(node: TopologyNode<K>): TopologyNode<K>[] {
    return this.#children(node as Node) as TopologyNode<K>[];
  }

  /** Listens until `signal` aborts. Listeners run after the graph is fully updated. */
  onNode(listener: (event: NodeEvent<K>) => void, signal?: AbortSignal): void {
    this.#nodeEvents.add(listener, signal);
  }

  onRelation(listener: (event: RelationEvent<K>) => void, signal?: AbortSignal): void {
    this.#relationEvents.add(listener, signal);
  }

  /** Adds an object, or replaces the one of that name. Objects must not be changed afterwards. */
  set<Kind extends keyof K>(kind: Kind, object: K[Kind]): void {
    const { scope, nodes } = this.#table(kind);
    if (scope === 'virtual') throw new Error(`${String(kind)} is virtual, and has no objects`);
    const { name } = object.metadata;
    const namespace = scope === 'namespaced' ? object.metadata.namespace : undefined;
    const node = nodes.get(nodeKey(name, namespace)) ?? new Node(String(kind), name, namespace, undefined);
    this.#publish(this.#change(node, object));
  }

  delete(kind: keyof K, name: string, namespace?: string): void {
    const node = this.#table(kind).nodes.get(nodeKey(name, namespace));
    if (node?.object) this.#publish(this.#change(node, undefined));
  }

  #change(node: Node, object: TopologyObject | undefined): Event[] {
    const { up, down } = this.#table(node.kind);
    const existed = node.object !== undefined;
    const next = new Node(node.kind, node.name, node.namespace, object);
    if (
      existed &&
      object &&
      [...up, ...down].every((index) => equal(index.keysOf(node), index.keysOf(next)))
    ) {
      node.object = object;
      return [{ type: 'updated', node }, ...this.#changedBelow(this.#parents(node))];
    }

    const before = existed ? this.#neighbours(node) : { parents: [], children: [] };
    if (existed) this.#remove(node);
    node.object = object ?? node.object;
    const born = object ? this.#insert(node) : [];
    const after = object ? this.#neighbours(node) : { parents: [], children: [] };
    const orphans = [...before.parents, ...before.children].filter((each) => this.#isOrphan(each));
    for (const orphan of orphans) this.#remove(orphan);

    const links = (type: 'linked' | 'unlinked', from: typeof before, less: typeof before): Event[] => [
      ...difference(from.parents, less.parents).map((parent) => ({ type, parent, child: node })),
      ...difference(from.children, less.children).map((child) => ({ type, parent: node, child })),
    ];
    const relinked = [...links('unlinked', before, after), ...links('linked', after, before)];
    const ownLinksChanged =
      existed && object && relinked.some((event) => 'parent' in event && event.parent === node);
    const above = difference(
      [...before.parents, ...after.parents, ...(ownLinksChanged ? [node] : [])],
      orphans,
    );
    return [
      ...born.map((each) => ({ type: 'added' as const, node: each })),
      ...(object ? [{ type: existed ? ('updated' as const) : ('added' as const), node }] : []),
      ...relinked,
      ...[...(object ? [] : [node]), ...orphans].map((each) => ({ type: 'deleted' as const, node: each })),
      ...this.#changedBelow(above),
    ];
  }

  /** Returns the virtual nodes that were created because this node points at them. */
  #insert(node: Node): Node[] {
    const { nodes, up, down } = this.#table(node.kind);
    nodes.set(nodeKey(node.name, node.namespace), node);
    const born: Node[] = [];
    for (const index of [...up, ...down]) {
      index.add(node);
      const otherKind = index.relation.parent === node.kind ? index.relation.child : index.relation.parent;
      const other = this.#table(otherKind);
      const name = other.scope === 'virtual' ? index.keysOf(node)[0] : undefined;
      if (name === undefined || other.nodes.has(name)) continue;
      const virtual = new Node(otherKind, name, undefined, undefined);
      this.#insert(virtual);
      born.push(virtual);
    }
    return born;
  }

  #remove(node: Node): void {
    const { nodes, up, down } = this.#table(node.kind);
    nodes.delete(nodeKey(node.name, node.namespace));
    for (const index of [...up, ...down]) index.delete(node);
  }

  #isOrphan(node: Node): boolean {
    const { scope, up, down } = this.#table(node.kind);
    return scope === 'virtual' && [...up, ...down].every((index) => index.countPointingAt(node) === 0);
  }

  #changedBelow(nearest: Node[]): Event[] {
    const ancestors = new Set(nearest);
    // The loop also visits the parents that it adds, and so reaches every ancestor.
    for (const node of ancestors) for (const parent of this.#parents(node)) ancestors.add(parent);
    return [...ancestors].map((node) => ({ type: 'changed-below', node }));
  }

  #neighbours(node: Node): { parents: Node[]; children: Node[] } {
    return { parents: this.#parents(node), children: this.#children(node) };
  }

  #parents(node: Node): Node[] {
    return [...new Set(this.#table(node.kind).up.flatMap((index) => index.parentsOf(node)))];
  }

  #children(node: Node): Node[] {
    return [...new Set(this.#table(node.kind).down.flatMap((index) => index.childrenOf(node)))];
  }

  #publish(events: Event[]): void {
    for (const event of events) {
      if ('node' in event) this.#nodeEvents.emit(event as NodeEvent<K>);
      else this.#relationEvents.emit(event as RelationEvent<K>);
    }
  }

  #table(kind: PropertyKey): KindTable {
    const table = this.#tables.get(String(kind));
    if (!table) throw new Error(`the kind ${String(kind)} is not declared`);
    return table;
  }
}

function difference(nodes: Node[], less: Node[]): Node[] {
  const excluded = new Set(less);
  return nodes.filter((node) => !excluded.has(node));
}
