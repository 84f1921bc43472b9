import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startTcpProxy } from '../support/tcp-proxy.js';
import { until } from '../support/wait.js';
import { expectFollowed, untilGauge, untilNoSeries, useRoles, useTwoClusters } from './two-clusters.js';

const fleet = await useTwoClusters();
const roles = await useRoles(fleet);
const { hub, edge, redis, addMember } = fleet;

test('follows a new member, and keeps same-named gateways apart', async () => {
  await addMember('edge');
  await Promise.all([expectFollowed(hub, 'shop', 1001), expectFollowed(edge, 'shop', 2001)]);
  await expectFollowed(edge, 'shop', 2002);
  expect((await hub.status('shop')).ports[0].port).toBe(1001);
  await untilGauge(roles.watcher, 'cluster_reachable', 'edge', 1);
  await untilGauge(roles.watcher, 'fleet_synced', '', 1);
});

test("removes a deleted member's keys and series, and leaves its gateways alone", async () => {
  await addMember('leaving', edge.kubeconfigText(), { key: 'value' });
  await expectFollowed(edge, 'shop', 2003);
  expect(await fleet.keysOf('leaving')).not.toEqual([]);
  const before = await edge.get('gateway', 'shop');

  await hub.delete('secret', 'leaving');
  await Promise.all([roles.watcher, roles.worker].map((role) => untilNoSeries(role, 'leaving')));
  await edge.setPort('shop', 2004);
  await fleet.untilNoKeys('leaving');
  await expectFollowed(hub, 'shop', 1002);
  expect(await edge.get('gateway', 'shop')).toEqual(before);
  expect(await fleet.keysOf('local')).not.toEqual([]);
});

test('reconnects when the kubeconfig changes, and not when a label does', async () => {
  const proxy = await startTcpProxy(edge.plane.ports.api);
  onTestFinished(proxy.stop);
  await addMember('moving', edge.kubeconfigText({ port: proxy.port }));
  await expectFollowed(edge, 'shop', 2005);

  await hub.patch('secret', 'moving', { metadata: { labels: { region: 'north' } } });
  await fleet.changeMember('moving', edge.kubeconfigText());
  await until('the old connections to close', () => proxy.open() === 0);
  await expectFollowed(edge, 'shop', 2006);
  expect(roles.watcher.logged(/reconnecting/).filter(({ cluster }) => cluster === 'moving')).toHaveLength(1);
});

test('takes up rotated credentials, and keeps them out of Redis and the logs', async () => {
  const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
  const tokens = await Promise.all(['old', 'new'].map((name) => edge.createAccount(name, rules)));
  const [first, second] = tokens.map((token) => edge.kubeconfigText({ user: { token } }));
  const monitor = await monitorRedis(redis.port);
  onTestFinished(monitor.stop);
  await addMember('rotating', first);
  await expectFollowed(edge, 'shop', 2007);

  await edge.delete('clusterRoleBinding', 'old');
  await edge.setPort('shop', 2008);
  await fleet.changeMember('rotating', second);
  await edge.untilPort('shop', 2008);
  await expectFollowed(edge, 'shop', 2009);

  expect(monitor.text()).toContain('{rotating}');
  const everything = [monitor.text(), ...roles.watcher.lines, ...roles.worker.lines].join('\n');
  const encoded = [first, second].map((text) => Buffer.from(text).toString('base64'));
  for (const secret of [...tokens, ...encoded, edge.plane.token]) expect(everything).not.toContain(secret);
});

test("holds a paused tenant's writes in every cluster, and catches up in each", async () => {
  await addMember('edge');
  await expectFollowed(edge, 'shop', 2010);
  await hub.create('policy', { metadata: { name: 'acme' }, spec: { paused: true } });
  await until('the policy', async () => (await hub.get('policy', 'acme')).status);
  await Promise.all([hub.setPort('shop', 1011), edge.setPort('shop', 2011)]);
  for (const cluster of ['local', 'edge']) await untilGauge(roles.watcher, 'held_requests', cluster, 1);
  expect((await edge.status('shop')).ports[0].port).toBe(2010);

  await hub.delete('policy', 'acme');
  await Promise.all([hub.untilPort('shop', 1011), edge.untilPort('shop', 2011)]);
});

/** Every command that Redis gets from now on, since what is stored may be gone again in a moment. */
async function monitorRedis(port) {
  let text = '';
  const socket = connect(port, '127.0.0.1').on('data', (data) => (text += String(data)));
  socket.write('MONITOR\r\n');
  await once(socket, 'data');
  return { text: () => text, stop: () => void socket.destroy() };
}
