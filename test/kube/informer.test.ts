import { randomUUID } from 'node:crypto';
import { afterAll, describe, expect, test } from 'vitest';
import { InformerSet } from '../../src/kube/informer-set.js';
import { Informer } from '../../src/kube/informer.js';
import { minutesLater } from '../support/clock.js';
import { startCluster } from '../support/cluster.js';
import { compactHistory, uncached } from '../support/etcd.js';
import { captureLog } from '../support/log.js';
import { KINDS } from '../support/objects.js';
import { inParallel, numbered, until } from '../support/wait.js';
import { connect } from './connect.js';

const LIST = /\?limit=/;
const WATCH = /\?watch=/;

const cluster = await startCluster({ crds: 'none', flags: [uncached('secrets')] });
afterAll(() => cluster.stop());

describe.concurrent('an informer', () => {
  /** An informer that sees only this test's objects. Their value is in a label. */
  async function prepare(context, kind: 'configMap' | 'secret' = 'configMap') {
    const id = randomUUID().slice(0, 8);
    const { client, start, ...proxies } = await connect(cluster, context);
    const collection = { ...KINDS[kind], labelSelector: `test=${id}` };
    const informer = new Informer(client, collection, { log: captureLog().log, need: 'required' });
    const changes = [];
    const show = (object) => object && `${object.metadata.name.slice(9)}=${object.metadata.labels.value}`;
    informer.changes.add(({ old, current, listed }) => changes.push([show(old), show(current), listed]));
    return {
      ...proxies,
      informer,
      changes,
      create: (name, value = '1') =>
        cluster.create(kind, { metadata: { name: `${id}-${name}`, labels: { test: id, value } } }),
      update: (name, value) => cluster.patch(kind, `${id}-${name}`, { metadata: { labels: { value } } }),
      remove: (name) => cluster.delete(kind, `${id}-${name}`),
      untilChanges: (count) => until(`${count} changes`, () => changes.length >= count),
      run: async () => {
        start((signal) => informer.run(signal));
        await until('the watch', () => proxies.api.calls(WATCH).some(({ status }) => status));
      },
    };
  }

  test('resumes from a bookmark, over the same connection, with no second list', async (context) => {
    const { api, link, run } = await prepare(context);
    await run();
    // A bookmark is news only if something that we do not watch has changed.
    await cluster.create('configMap', { metadata: { generateName: 'unwatched-' } });
    const versionOf = ({ line }) => /resourceVersion=(\d+)/.exec(line)[1];
    await until('a watch that starts at a bookmark', () => {
      const [first, ...later] = api.calls(WATCH).map(versionOf);
      return api
        .events(WATCH)
        .filter(({ type, object }) => type === 'BOOKMARK' && object.metadata.resourceVersion !== first)
        .some(({ object }) => later.includes(object.metadata.resourceVersion));
    });
    expect([api.calls(LIST).length, link.connections()]).toEqual([1, 1]);
  });

  test('notices a silent watch, and resumes it with no second list', async (context) => {
    const { api, link, run, create, changes, untilChanges } = await prepare(context);
    await run();
    link.silence();
    await create('a');
    await untilChanges(1);
    expect(changes).toEqual([[undefined, 'a=1', false]]);
    expect([api.calls(LIST).length, link.connections()]).toEqual([1, 2]);
  });

  test('lists in pages, and is synced only after the last', async (context) => {
    const { api, run, create, informer, changes } = await prepare(context);
    await inParallel(numbered('a', 510), (name) => create(name), 4);
    const secondPage = api.hold(/continue=/);
    const running = run();
    await until('the second page to be asked for', secondPage.count);
    expect([informer.synced, changes.length]).toEqual([false, 500]);
    secondPage.release();
    await running;
    expect([informer.synced, changes.length]).toEqual([true, 510]);
  });

  test('counts as stuck after minutes of stillness, and not for being refused', async (context) => {
    const { client, api, start } = await connect(cluster, context);
    const { times } = api.refuse(LIST, 503);
    const set = new InformerSet(client, captureLog().log);
    set.add(KINDS.configMap, 'required');
    start((signal) => set.run(signal));
    await until('a second try', () => times.length >= 2);
    expect([set.stuck, minutesLater(6, () => set.stuck)]).toEqual([false, true]);
  });

  test('gives the old object and the new', async (context) => {
    const { run, create, update, remove, changes, untilChanges } = await prepare(context);
    await run();
    await create('a');
    await update('a', '2');
    await remove('a');
    await untilChanges(3);
    expect(changes).toEqual([
      [undefined, 'a=1', false],
      ['a=1', 'a=2', false],
      ['a=2', undefined, false],
    ]);
  });

  test('backs off further and further while it is refused', async (context) => {
    const { api, run } = await prepare(context);
    const { times, lift } = api.refuse(LIST, 503);
    const running = run();
    await until('six tries', () => times.length >= 6);
    lift();
    await running;
    // 100 ms, doubling, less a quarter at most.
    expect(times[5] - times[4]).toBeGreaterThan(1150);
  });

  test('waits as long as Retry-After asks', async (context) => {
    const { api, run } = await prepare(context);
    const { times, lift } = api.refuse(LIST, 429, { 'Retry-After': '2' });
    const running = run();
    await until('a second try', () => times.length >= 2);
    lift();
    await running;
    expect(times[1] - times[0]).toBeGreaterThan(1900);
  });

  test('lists again on 410, and reports what changed, vanished and was made again', async (context) => {
    const { api, link, run, create, update, remove, changes, untilChanges } = await prepare(
      context,
      'secret',
    );
    await Promise.all(['changed', 'gone', 'remade', 'same'].map((name) => create(name)));
    await run();
    changes.length = 0;
    link.cut();
    await Promise.all([
      update('changed', '2'),
      remove('gone'),
      remove('remade').then(() => create('remade', '2')),
    ]);
    await compactHistory(cluster);
    link.heal();
    await untilChanges(4);
    expect(api.events(WATCH).map(({ object }) => object.code)).toContain(410);
    expect(changes).toEqual([
      ['changed=1', 'changed=2', true],
      ['remade=1', undefined, true],
      [undefined, 'remade=2', true],
      ['gone=1', undefined, true],
    ]);
  });
});
