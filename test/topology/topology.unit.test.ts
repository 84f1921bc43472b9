import { describe, expect, test } from 'vitest';
import { Topology } from '../../src/index.js';
import { ids, object, recordedGraph, SCHEMA } from './world.js';

const web = { app: 'web' };

describe.each([
  ['owner', ['Set', object('web')], ['Pod', object('web-0', { owners: ['Set/web'] })]],
  ['selector', ['Service', object('web', { selector: web })], ['Pod', object('web-0', { labels: web })]],
  ['name', ['App', object('web')], ['Service', object('web')]],
] as any)('a link by %s', (_by, parent, child) => {
  test.each([
    ['parent', [parent, child]],
    ['child', [child, parent]],
  ])('forms when the %s comes first, breaks on a delete, and forms again', (_first, [first, second]) => {
    const { graph, takeEvents } = recordedGraph();
    const links = () => takeEvents().filter((event) => event.includes('>'));
    graph.set(first[0], first[1]);
    graph.set(second[0], second[1]);
    const formed = links();
    expect(formed).toEqual([expect.stringMatching(`^linked ${parent[0]}/.* > ${child[0]}/`)]);
    graph.delete(first[0], first[1].metadata.name, first[0] === 'App' ? undefined : 'one');
    expect(links()).toEqual([`un${formed[0]}`]);
    graph.set(first[0], first[1]);
    expect(links()).toEqual(formed);
  });
});

test('a selector needs all its labels, in its own namespace, and an empty one links nothing', () => {
  const { graph } = recordedGraph();
  const both = { app: 'web', tier: 'front' };
  graph.set('Service', object('web', { selector: both }));
  graph.set('Service', object('empty', { selector: {} }));
  graph.set('Pod', object('match', { labels: { ...both, more: 'x' } }));
  graph.set('Pod', object('half', { labels: web }));
  graph.set('Pod', object('abroad', { labels: both, namespace: 'two' }));
  expect(ids(graph.children(graph.get('Service', 'web', 'one')))).toEqual(['Pod/one/match']);
  expect(ids(graph.parents(graph.get('Pod', 'match', 'one')))).toEqual(['Service/one/web']);
});

test('a label change breaks a link, and the former parent hears of it', () => {
  const { graph, takeEvents } = recordedGraph();
  graph.set('Service', object('web', { selector: web }));
  graph.set('Pod', object('web-0', { labels: web }));
  takeEvents();
  graph.set('Pod', object('web-0', { labels: { app: 'other' } }));
  expect(takeEvents()).toEqual([
    'updated Pod/one/web-0',
    'unlinked Service/one/web > Pod/one/web-0',
    'changed-below Service/one/web',
  ]);
});

test('a virtual node lives as long as something links to it', () => {
  const { graph, takeEvents } = recordedGraph();
  graph.set('App', object('a', { team: 'red' }));
  graph.set('App', object('b', { team: 'red' }));
  expect(takeEvents().filter((event) => event === 'added Team/red')).toHaveLength(1);
  graph.delete('App', 'a');
  expect(graph.get('Team', 'red')).toMatchObject({ id: 'Team/red', object: undefined });
  graph.set('App', object('b', { team: 'blue' }));
  expect(graph.get('Team', 'red')).toBeUndefined();
  expect(takeEvents()).toEqual(expect.arrayContaining(['deleted Team/red', 'added Team/blue']));
});

test('each ancestor hears once of a change below, even through a diamond', () => {
  const { graph, takeEvents } = recordedGraph();
  const pod = object('web-0', { labels: web, owners: ['Set/web'] });
  graph.set('App', object('web', { team: 'red' }));
  graph.set('Set', object('web', { owners: ['App/web'] }));
  graph.set('Service', object('web', { selector: web }));
  graph.set('Pod', pod);
  takeEvents();
  graph.set('Pod', { ...pod, phase: 'Running' });
  const above = ['App/web', 'Service/one/web', 'Set/one/web', 'Team/red'];
  expect(takeEvents().sort()).toEqual([...above.map((id) => `changed-below ${id}`), 'updated Pod/one/web-0']);
});

test('a listener hears nothing once its signal has aborted', () => {
  const { graph } = recordedGraph();
  const [heard, listening] = [[], new AbortController()];
  graph.onNode(({ node }) => heard.push(node.name), listening.signal);
  graph.set('App', object('before'));
  listening.abort();
  graph.set('App', object('after'));
  expect(heard).toEqual(['before']);
});

test.each([
  ['a cycle', { parent: 'Pod', child: 'App', by: 'owner' }, 'cycle: App → Set → Pod → App'],
  ['a kind under itself', { parent: 'Pod', child: 'Pod', by: 'owner' }, 'cycle: Pod → Pod'],
  ['an undeclared kind', { parent: 'Pod', child: 'Volume', by: 'owner' }, 'undeclared kind Volume'],
  ['a virtual owner', { parent: 'Team', child: 'Pod', by: 'owner' }, 'links only by name'],
])('refuses %s', (_what, relation, message) => {
  expect(() => new Topology({ ...SCHEMA, relations: [...SCHEMA.relations, relation] })).toThrow(message);
});

test('an event reads no more objects in a graph of 2,000 apps than in one of 10', () => {
  function readsAmong(count) {
    let reads = 0;
    const counted = (plain) => new Proxy(plain, { get: (target, key) => (reads++, target[key]) });
    const graph = new Topology<any>(SCHEMA);
    // All share one team and one label, so that a scan of either would show.
    const addApp = (name) => {
      const labels = { shared: 'yes', app: name };
      graph.set('Pod', counted(object(`${name}-0`, { labels, owners: [`Set/${name}`] })));
      graph.set('Service', counted(object(name, { selector: labels })));
      graph.set('Set', counted(object(name, { owners: [`App/${name}`] })));
      graph.set('App', counted(object(name, { team: 'red' })));
    };
    for (let index = 0; index < count; index++) addApp(`app-${index}`);
    reads = 0;
    addApp('new');
    graph.set('Pod', counted(object('app-1-0', { labels: { shared: 'yes', app: 'app-2' } })));
    graph.delete('Service', 'app-3', 'one');
    graph.delete('App', 'app-4');
    return reads;
  }
  expect(readsAmong(10)).toBeGreaterThan(0);
  expect(readsAmong(2000)).toBe(readsAmong(10));
});
