import { randomUUID } from 'node:crypto';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { InformerSet } from '../../src/kube/informer-set.js';
import { Informer } from '../../src/kube/informer.js';
import { SchemaTracker } from '../../src/kube/schema-tracker.js';
import { runTogether } from '../../src/runtime/lifecycle.js';
import { minutesLater } from '../support/clock.js';
import { startCluster } from '../support/cluster.js';
import { compactHistory, uncached } from '../support/etcd.js';
import { captureLog } from '../support/log.js';
import { KINDS } from '../support/objects.js';
import { inParallel, numbered, quietPeriod, until } from '../support/wait.js';
import { connect } from './connect.js';

const LIST = /\?limit=/;
const WATCH = /\?watch=/;
const MAY_LAG = /resourceVersionMatch=NotOlderThan/;

const cluster = await startCluster({ crds: 'none', flags: [uncached('secrets')] });
afterAll(() => cluster.stop());

/** A real watch lasts a minute or more. */
function shortenWatches(client, seconds) {
  const watch = client.watch.bind(client);
  client.watch = (from, version, handlers, signal) => watch(from, version, { ...handlers, seconds }, signal);
}

const listsThatMayLag = (api) => api.calls(LIST).map(({ line }) => MAY_LAG.test(line));

// These tests mostly wait.
vi.setConfig({ maxConcurrency: 20 });

describe.concurrent('an informer', () => {
  /** An informer that sees only this test's objects. Their value is in a label. */
  async function prepare(
    context,
    kind: 'configMap' | 'secret' = 'configMap',
    { http1 = false, startsFromCache = false } = {},
  ) {
    const id = randomUUID().slice(0, 8);
    const { client, start, ...proxies } = await connect(cluster, context, { http1 });
    const collection = { ...KINDS[kind], labelSelector: `test=${id}`, startsFromCache };
    const informer = new Informer(client, collection, { log: captureLog().log, need: 'required' });
    const changes = [];
    const show = (object) => object && `${object.metadata.name.slice(9)}=${object.metadata.labels.value}`;
    informer.changes.add(({ old, current, listed }) => changes.push([show(old), show(current), listed]));
    return {
      ...proxies,
      client,
      informer,
      changes,
      create: (name, value = '1') =>
        cluster.create(kind, { metadata: { name: `${id}-${name}`, labels: { test: id, value } } }),
      update: (name, value) => cluster.patch(kind, `${id}-${name}`, { metadata: { labels: { value } } }),
      remove: (name) => cluster.delete(kind, `${id}-${name}`),
      untilChanges: (count) => until(`${count} changes`, () => changes.length >= count),
      untilCached: (count) =>
        until("the server's cache", async () => {
          let seen = 0;
          for await (const { items } of cluster.client.pages(collection, context.signal, true))
            seen += items.length;
          return seen === count;
        }),
      run: async () => {
        start((signal) => informer.run(signal));
        await until('the watch', () => proxies.api.calls(WATCH).some(({ status }) => status));
      },
    };
  }

  test('resumes from a bookmark, over the same connection, with no second list', async (context) => {
    const { api, link, run, client } = await prepare(context);
    shortenWatches(client, 3);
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

  test.for([false, true])(
    'notices a silent connection, and resumes with no second list (HTTP/1.1: %s)',
    async (http1, context) => {
      const { api, link, run, create, changes, untilChanges } = await prepare(context, 'configMap', {
        http1,
      });
      await run();
      // Over HTTP/1.1, the heartbeat needs a kept connection beside that of the watch.
      if (http1) await until('a heartbeat', () => api.calls(/version$/).some(({ status }) => status));
      link.silence();
      await create('a');
      await untilChanges(1);
      expect(changes).toEqual([[undefined, 'a=1', false]]);
      expect([api.calls(LIST).length, api.calls(WATCH).length]).toEqual([1, 2]);
      expect(api.calls(WATCH)[1].at - api.calls(WATCH)[0].at).toBeLessThan(60_000);
    },
  );

  test('notices a watch that stalls behind a live proxy, once the server should have ended it', async (context) => {
    const { api, link, run, create, client, changes, untilChanges } = await prepare(context);
    shortenWatches(client, 1);
    const stall = api.stallWatches();
    await run();
    await create('a');
    stall.lift();
    await untilChanges(1);
    expect([changes, link.connections()]).toEqual([[[undefined, 'a=1', false]], 1]);
    expect(api.calls(WATCH)[1].at - api.calls(WATCH)[0].at).toBeGreaterThan(10_000);
  });

  test('leaves the retries to one kind while the whole cluster fails, and all return with it', async (context) => {
    const { client, api, start } = await connect(cluster, context);
    const { lift } = api.refuse(/./, 500);
    const set = new InformerSet(client, captureLog().log);
    for (const kind of [KINDS.namespace, KINDS.service, KINDS.serviceAccount]) set.add(kind, 'required');
    start((signal) => set.run(signal));
    await until('six tries', () => api.calls(/namespaces\?/).length >= 6);
    expect(api.calls(/services\?/).length).toBeLessThanOrEqual(3);
    lift();
    await until('all kinds', () => set.synced.value);
  });

  test('does not poll for an optional kind with no CRD, and lists it when the CRD comes', async (context) => {
    const { client, api, start } = await connect(cluster, context);
    const { log } = captureLog();
    const set = new InformerSet(client, log);
    set.add(KINDS.namespace, 'required');
    const widgets = set.add({ apiVersion: 'example.com/v1', kind: 'Widget', plural: 'widgets' }, 'optional');
    const tracker = new SchemaTracker(client, set, { subjects: [], vital: false, log });
    start((signal) => runTogether(signal, [(scope) => set.run(scope), (scope) => tracker.run(scope)]));
    await until('the CRDs to be listed', () => widgets.notServed && set.lacksCrd(widgets.collection));
    const before = api.calls(/widgets/).length;
    await quietPeriod();
    await quietPeriod();
    // One retry may have been due from before the CRDs were listed.
    expect(api.calls(/widgets/).length).toBeLessThanOrEqual(before + 1);
    const versions = [
      { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } },
    ];
    const spec = {
      group: 'example.com',
      scope: 'Cluster',
      names: { kind: 'Widget', plural: 'widgets' },
      versions,
    };
    await cluster.create('crd', { metadata: { name: 'widgets.example.com' }, spec });
    await until('the list', () => widgets.synced);
  });

  test('moves its watch to a new connection after a GOAWAY, and reports no problem', async (context) => {
    const { api, link, run, informer, create, untilChanges } = await prepare(context);
    await run();
    const problems = [];
    informer.stateChanges.add(() => problems.push(informer.problem.message));
    api.goAway();
    await until('only the new connection to be left', () => link.connections() === 2 && link.open() === 1);
    await create('a');
    await untilChanges(1);
    expect([problems, api.calls(LIST).length]).toEqual([[], 1]);
  });

  test.for([false, true])(
    'lists in pages, and is synced only after the last (from the cache: %s)',
    async (startsFromCache, context) => {
      const { api, run, create, informer, changes, untilCached } = await prepare(context, 'configMap', {
        startsFromCache,
      });
      await inParallel(numbered('a', 510), (name) => create(name), 4);
      await untilCached(510);
      const secondPage = api.hold(/continue=/);
      const running = run();
      await until('the second page to be asked for', secondPage.count);
      expect([informer.synced, changes.length]).toEqual([false, 500]);
      secondPage.release();
      await running;
      expect([informer.synced, changes.length]).toEqual([true, 510]);
      expect(listsThatMayLag(api)).toEqual([startsFromCache, false]);
    },
  );

  test("lets only its first list come from the server's cache, and not a resync's", async (context) => {
    const { api, run, informer } = await prepare(context, 'configMap', { startsFromCache: true });
    await run();
    informer.relist();
    await until('a second watch', () => api.calls(WATCH).length === 2);
    expect(listsThatMayLag(api)).toEqual([true, false]);
  });

  test('reads what is stored when it lists once, as a command does', async (context) => {
    const { api, informer } = await prepare(context, 'configMap', { startsFromCache: true });
    await informer.list(context.signal);
    expect(listsThatMayLag(api)).toEqual([false]);
  });

  test.for([410, 500, 504])(
    "reads what is stored if the server's cache answers %i",
    async (status, context) => {
      const { api, run, create, changes } = await prepare(context, 'configMap', { startsFromCache: true });
      await create('a');
      const { times } = api.refuse(MAY_LAG, status);
      await run();
      expect([times.length, changes]).toEqual([1, [[undefined, 'a=1', true]]]);
    },
  );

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
