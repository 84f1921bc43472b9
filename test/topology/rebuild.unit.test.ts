import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Topology } from '../../src/index.js';
import { object, SCHEMA } from './world.js';

const NAMES = ['a', 'b'];
const name = fc.constantFrom(...NAMES);
const labels = fc.dictionary(fc.constantFrom('x', 'y'), fc.constantFrom('1', '2'), { maxKeys: 2 });
const step = fc.record({
  remove: fc.constantFrom(false, false, false, true),
  kind: fc.constantFrom('App', 'Set', 'Service', 'Pod'),
  name,
  namespace: fc.constantFrom('one', 'two'),
  labels,
  selector: labels,
  owners: fc.subarray(['App/a', 'App/b', 'Set/a', 'Set/b']),
  team: fc.option(name, { nil: undefined }),
});

/** The links by their definition, trying every pair. It shares no code with the graph. */
function linksByDefinition(objects) {
  const linked = (parent, child) => {
    const near = parent.namespace === child.namespace;
    const owned = child.owners.includes(`${parent.kind}/${parent.name}`);
    const wanted = Object.entries(parent.selector);
    return {
      'App Set': owned,
      'App Service': parent.name === child.name,
      'Set Pod': near && owned,
      'Service Pod': near && wanted.length > 0 && wanted.every(([key, value]) => child.labels[key] === value),
    }[`${parent.kind} ${child.kind}`];
  };
  return [...objects].flatMap(([id, parent]) => [
    ...(parent.kind === 'App' && parent.team ? [`Team/${parent.team} > ${id}`] : []),
    ...[...objects].filter(([, child]) => linked(parent, child)).map(([childId]) => `${id} > ${childId}`),
  ]);
}

function contentsOf(graph) {
  const nodes = Object.keys(SCHEMA.kinds).flatMap((kind) =>
    NAMES.flatMap((each) => [undefined, 'one', 'two'].flatMap((space) => graph.get(kind, each, space) ?? [])),
  );
  return {
    nodes: nodes.map(({ id }) => id).sort(),
    down: nodes.flatMap((node) => graph.children(node).map(({ id }) => `${node.id} > ${id}`)).sort(),
    up: nodes.flatMap((node) => graph.parents(node).map(({ id }) => `${id} > ${node.id}`)).sort(),
  };
}

test('after any changes, the graph and its events equal a graph rebuilt from scratch', () => {
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    const graph = new Topology<any>(SCHEMA);
    const objects = new Map();
    const told = { nodes: new Set(), links: new Set() };
    const toggle = (set, item, present) => {
      if (set.has(item) === present) throw new Error(`told twice of ${item}`);
      set[present ? 'add' : 'delete'](item);
    };
    graph.onNode(({ type, node }) => {
      if (type === 'added' || type === 'deleted') toggle(told.nodes, node.id, type === 'added');
    });
    graph.onRelation(({ type, parent, child }) =>
      toggle(told.links, `${parent.id} > ${child.id}`, type === 'linked'),
    );

    for (const each of steps) {
      const namespace = each.kind === 'App' ? undefined : each.namespace;
      const id = [each.kind, namespace, each.name].filter(Boolean).join('/');
      if (each.remove) graph.delete(each.kind, each.name, namespace);
      else graph.set(each.kind, object(each.name, each));
      objects[each.remove ? 'delete' : 'set'](id, each);
    }

    const rebuilt = new Topology<any>(SCHEMA);
    for (const each of objects.values()) rebuilt.set(each.kind, object(each.name, each));
    const links = linksByDefinition(objects).sort();
    expect(contentsOf(graph)).toEqual(contentsOf(rebuilt));
    expect(contentsOf(graph)).toEqual({ nodes: [...told.nodes].sort(), down: links, up: links });
    expect([...told.links].sort()).toEqual(links);
  });
  fc.assert(property, { seed: 20_261_225, numRuns: 200 });
});
