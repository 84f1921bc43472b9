import { afterEach, describe, expect, test } from 'vitest';
import { untilMatches } from '../support/expect.js';
import { launchProduct, startProduct, stopProducts } from '../support/product.js';
import { useCluster, useRedis } from '../support/servers.js';
import { until } from '../support/wait.js';
import { createPolicy, untilHeld, untilPolicy } from './policies.js';

const [cluster, redis] = await Promise.all([useCluster(), useRedis()]);
afterEach(stopProducts);

describe('a tenant', () => {
  const args = ['--mode=status'];

  test('stays paused across a restart and a change of leader, and catches up on resuming', async () => {
    const first = await startProduct('run', { cluster, args });
    await createPolicy(cluster, 'resting', { paused: true });
    await createPolicy(cluster, 'deleted', {});
    await first.stop();
    await cluster.createServing('resting', { tenant: 'resting' });
    await cluster.delete('policy', 'deleted');

    const second = await startProduct('run', { cluster, args });
    await untilHeld(second, 1);
    await until('a policy with nothing running to go', async () => !(await cluster.get('policy', 'deleted')));
    const third = await startProduct('run', { cluster, args });
    await second.stop();
    await untilHeld(third, 1);
    expect(await third.json('/api/backlog')).toEqual({ backlog: 1, runnable: 0 });
    expect(await cluster.status('resting')).toEqual({ observedGeneration: -1 });

    await cluster.patch('policy', 'resting', { spec: { paused: false } });
    await cluster.untilPort('resting', 80);
    await untilPolicy(cluster, 'resting', { reason: 'Running' });
  });

  test('has even its queued requests held by a pause', async () => {
    const watcher = await startProduct('watch', { cluster, redis, args });
    await cluster.createServing('queued', { tenant: 'queued' });
    await expect.poll(() => watcher.metric('workqueue_depth')).toBeGreaterThan(0);
    await createPolicy(cluster, 'queued', { paused: true });
    await untilHeld(watcher, 1);
    await startProduct('work', { cluster, redis, args });
    await untilMatches(() => watcher.json('/api/backlog'), { backlog: 1, runnable: 0 });
    expect(await cluster.status('queued')).toEqual({ observedGeneration: -1 });

    await cluster.delete('policy', 'queued');
    await cluster.untilPort('queued', 80);
  });

  test('has its queued requests held by a pause that began while no watcher ran', async () => {
    const watcher = await startProduct('watch', { cluster, redis, args });
    await Promise.all(['late', 'other'].map((name) => cluster.createServing(name, { tenant: name })));
    await untilMatches(() => watcher.json('/api/backlog'), { backlog: 2 });
    await watcher.stop();
    await cluster.create('policy', { metadata: { name: 'late' }, spec: { paused: true } });
    const worker = await startProduct('work', { cluster, redis, args: [...args, '--log-level=debug'] });
    await cluster.untilPort('other', 80);
    const run = await until('its job', () =>
      worker.logged(/^reconciled$/).find(({ gateway }) => gateway === 'late'),
    );
    expect(run.outcome).toBe('held');
    expect(await cluster.status('late')).toEqual({ observedGeneration: -1 });
  });

  test('stays paused when the policies are refused for a moment at the start', async () => {
    const apiGroups = ['', 'apps', 'gems.kubegems.io', 'apiextensions.k8s.io', 'coordination.k8s.io'];
    const rule = { apiGroups, resources: ['*'], verbs: ['*'] };
    const token = await cluster.createAccount('late', [rule]);
    const kubeconfig = cluster.writeFile(cluster.kubeconfigText({ user: { token } }));
    await cluster.create('policy', { metadata: { name: 'unseen' }, spec: { paused: true } });
    await cluster.createServing('unseen', { tenant: 'unseen' });

    const product = await launchProduct('run', { cluster: { kubeconfig }, args });
    await until('the refusal', () => product.logged(/cannot list tenantpolicies/)[0]);
    // Frozen, so that the refusal is as short on a busy machine.
    product.child.kill('SIGSTOP');
    await cluster
      .patch('clusterRole', 'late', { rules: [{ ...rule, apiGroups: ['*'] }] })
      .finally(() => product.child.kill('SIGCONT'));
    await untilPolicy(cluster, 'unseen', { reason: 'Paused' });
    expect(await cluster.status('unseen')).toEqual({ observedGeneration: -1 });
  });
});
