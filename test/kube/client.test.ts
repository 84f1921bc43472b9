import { describe, expect, test, vi } from 'vitest';
import { ApiProbe } from '../../src/kube/api-probe.js';
import { captureLog } from '../support/log.js';
import { KINDS } from '../support/objects.js';
import { useCluster } from '../support/servers.js';
import { inParallel, NEVER, numbered, until } from '../support/wait.js';
import { connect } from './connect.js';

// These tests mostly wait.
vi.setConfig({ maxConcurrency: 30 });

const cluster = await useCluster();

const ask = (client, signal = NEVER) => client.readText('/version', signal);
const write = (client) => client.create(KINDS.configMap, { metadata: { generateName: 'client-' } }, NEVER);

describe.concurrent.each([
  ['HTTP/2', { http1: false }],
  ['HTTP/1.1', { http1: true }],
])('over %s, the client', (_protocol, frontEnd) => {
  test('sends one call after another over one connection', async (context) => {
    const { client, link } = await connect(cluster, context, frontEnd);
    for (let call = 0; call < 20; call++) await ask(client);
    await client.delete(KINDS.configMap, await write(client), NEVER);
    expect(link.connections()).toBe(1);
  });

  test('gives up all silent connections at once, and still answers the call', async (context) => {
    const { client, link } = await connect(cluster, context, frontEnd);
    await Promise.all([1, 2, 3, 4].map(() => ask(client)));
    const before = link.connections();
    link.silence();
    expect(await ask(client)).toContain('gitVersion');
    expect(link.connections()).toBe(before + 1);
    await until('only the new connection to be left', () => link.open() === 1);
  });

  test('sends a call once when its answer takes 4.5 s', async (context) => {
    const { client, api } = await connect(cluster, context, frontEnd);
    await ask(client);
    api.slow(/./, 4500);
    await write(client);
    expect(api.calls(/^POST/)).toHaveLength(1);
  });

  test('waits out a 429 as long as Retry-After asks, and then succeeds', async (context) => {
    const { client, api } = await connect(cluster, context, frontEnd);
    api.refuse(/^POST/, 429, { 'Retry-After': '2' }, { count: 1 });
    await write(client);
    const [first, second] = api.calls(/^POST/);
    expect(second.at - first.at).toBeGreaterThan(1900);
  });

  test('shares one attempt to connect among all calls while the server resets', async (context) => {
    const { client, link } = await connect(cluster, context, frontEnd);
    link.cut();
    const calls = await Promise.allSettled(numbered('call', 50).map(() => ask(client)));
    expect(calls.filter(({ status }) => status === 'rejected')).toHaveLength(50);
    expect(link.connections()).toBeLessThanOrEqual(2);
    link.heal();
    expect(await ask(client)).toContain('gitVersion');
  });

  test('leaves no connection once it is closed, and fails the calls under way', async (context) => {
    const { client, api, link } = await connect(cluster, context, frontEnd);
    const held = api.hold(/version/);
    const call = ask(client);
    await until('the call', held.count);
    client.close();
    await expect(call).rejects.toThrow(/closed/);
    await until('no connection', () => link.open() === 0);
  });
});

describe.concurrent('the client', () => {
  test('keeps an idle connection with no request, and waits on it for a write that takes 11 s', async (context) => {
    const { client, api, link } = await connect(cluster, context);
    await ask(client);
    api.slow(/^POST/, 11_000);
    await write(client);
    expect([api.calls(/./).length, link.connections()]).toEqual([2, 1]);
  });

  test('opens another connection when one carries all the calls that the server allows', async (context) => {
    const { client, api, link } = await connect(cluster, context, { maxStreams: 3 });
    const held = api.hold(/version/);
    const calls = Promise.all(numbered('call', 7).map(() => ask(client)));
    await until('all calls to arrive', () => held.count() === 7);
    held.release();
    await calls;
    expect(link.connections()).toBe(3);
  });

  test('lets calls finish after a GOAWAY, and sends the next over a new connection', async (context) => {
    const { client, api, link } = await connect(cluster, context);
    const held = api.hold(/^POST/);
    const writing = write(client);
    await until('the write', held.count);
    api.goAway();
    await ask(client);
    held.release();
    await writing;
    expect([api.calls(/^POST/).length, link.connections()]).toEqual([1, 2]);
  });

  test('fails a call when new connections are silent too', async (context) => {
    const { client, link } = await connect(cluster, context);
    link.silence({ newToo: true });
    await expect(ask(client)).rejects.toThrow(/cannot reach the API server .*no answer in 10 s/);
    await until('its connection to close', () => link.open() === 0);
  });

  test('gives up on a 429 after ten tries, and at once if it asks for over a minute', async (context) => {
    const { client, api } = await connect(cluster, context);
    const [brief, long] = [
      api.refuse(/version/, 429, { 'Retry-After': '0.01' }),
      api.refuse(/^POST/, 429, { 'Retry-After': new Date(Date.now() + 3_600_000).toUTCString() }),
    ];
    await expect(ask(client)).rejects.toThrow(/429/);
    await expect(write(client)).rejects.toThrow(/429/);
    expect([brief.times.length, long.times.length]).toEqual([10, 1]);
  });

  test('asks for smaller pages when one is too large, and remembers that', async (context) => {
    const { client, api } = await connect(cluster, context);
    const data = { filler: 'x'.repeat(1_000_000) };
    await inParallel(
      numbered('large', 35),
      (name) => cluster.create('configMap', { metadata: { name, labels: { size: 'large' } }, data }),
      2,
    );
    const large = { ...KINDS.configMap, labelSelector: 'size=large', trim: ({ metadata }) => ({ metadata }) };
    for (let round = 0; round < 2; round++) expect(await client.list(large, NEVER)).toHaveLength(35);
    expect(api.calls(/limit=500/)).toHaveLength(1);
  });

  test('tells a worker with no calls of silence, and of its end, with no polling', async (context) => {
    const { client, api, link, start } = await connect(cluster, context);
    const probe = new ApiProbe(client, captureLog().log);
    start((signal) => probe.run(signal));
    await until('an answer', () => !probe.problem);
    link.silence({ newToo: true });
    await until('the silence to be noticed', () => probe.problem);
    expect([probe.problem, api.calls(/./).length]).toEqual([expect.stringMatching(/no answer in 8 s/), 1]);
    link.cut();
    link.heal();
    await until('it to be over', () => !probe.problem);
  });
});
