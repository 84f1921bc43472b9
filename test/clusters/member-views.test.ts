import { expect, test } from 'vitest';
import { freePort } from '../../src/demo/free-port.js';
import { untilMatches } from '../support/expect.js';
import { runCommand } from '../support/product.js';
import { expectFollowed, useRoles, useTwoClusters } from './two-clusters.js';

const fleet = await useTwoClusters();
const roles = await useRoles(fleet);
const { hub, edge, addMember } = fleet;

test('shows a reachable, an unreachable and a broken member on the dashboard, in status and in explain', async () => {
  await addMember('edge');
  await addMember('closed', edge.kubeconfigText({ port: await freePort() }));
  await addMember('garbled', 'users: [');
  await Promise.all([expectFollowed(hub, 'shop', 1401), expectFollowed(edge, 'shop', 2401)]);

  const clusters = async () =>
    Object.fromEntries((await roles.watcher.json('/api/overview')).clusters.map((each) => [each.name, each]));
  await untilMatches(clusters, {
    local: { reachable: true },
    edge: { reachable: true, mode: 'status' },
    closed: { reachable: false, problem: expect.stringContaining('cannot reach') },
    garbled: { reachable: false, problem: expect.stringContaining('bad YAML') },
  });
  for (const [cluster, port] of [
    ['local', 1401],
    ['edge', 2401],
  ])
    await untilMatches(() => roles.watcher.json(`/api/gateways/shop?cluster=${cluster}`), {
      cluster,
      ports: [{ port }],
    });
  for (const cluster of ['closed', 'garbled'])
    expect((await roles.watcher.get(`/api/gateways/shop?cluster=${cluster}`)).status).toBe(503);

  const { stdout } = await runCommand('status', { cluster: hub });
  for (const row of [
    /^edge +shop .*2401/m,
    /^local +shop .*1401/m,
    /^closed .*cannot reach/m,
    /^garbled .*bad YAML/m,
  ])
    expect(stdout).toMatch(row);

  const explain = (name) =>
    runCommand('explain', { cluster: hub, args: ['shop', '--cluster', name, '-o', 'json'] });
  expect(JSON.parse((await explain('edge')).stdout)).toMatchObject({
    cluster: 'edge',
    ports: [{ port: 2401 }],
  });
  expect((await explain('closed')).stderr).toMatch(/cluster closed: cannot reach/);
  expect((await explain('garbled')).stderr).toMatch(/cluster garbled: its Secret cannot be used/);
});
