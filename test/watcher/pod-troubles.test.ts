import { afterEach, describe, expect, test } from 'vitest';
import { runCommand, startProduct, stopProducts } from '../support/product.js';
import { useCluster } from '../support/servers.js';
import { createPod, waitingFor } from '../web/objects.js';

const cluster = await useCluster();

describe('stuck pods', () => {
  const message = async () => (await cluster.ready('stuck'))?.message;
  const statusWrites = () => cluster.writesTo('tenantgateways', { subresource: 'status', code: '200' });
  afterEach(stopProducts);

  test('are named in the Ready message, with a write only when the trouble changes', async () => {
    await cluster.createServing('stuck');
    await cluster.setAvailable('stuck', 0);
    await createPod(cluster, 'stuck-0', 'stuck', waitingFor('ErrImagePull'));
    await startProduct('run', { cluster, args: ['--mode=status'] });
    await expect.poll(message).toContain('ImagePullBackOff');

    const before = await statusWrites();
    await createPod(cluster, 'stuck-1', 'stuck', waitingFor('ImagePullBackOff'));
    for (let round = 0; round < 10; round++)
      await cluster.patchStatus(
        'pod',
        'stuck-0',
        waitingFor(round % 2 ? 'ErrImagePull' : 'ImagePullBackOff'),
      );
    // Events keep their order, so once this one shows, all the earlier ones have been handled.
    await cluster.patchStatus('pod', 'stuck-0', waitingFor('CrashLoopBackOff', 3));
    await expect.poll(message).toMatch(/ImagePullBackOff.*CrashLoopBackOff/);
    await expect.poll(statusWrites).toBe(before + 1);

    const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }];
    await Promise.all(['stuck-0', 'stuck-1'].map((name) => cluster.delete('pod', name)));
    await createPod(cluster, 'stuck-2', 'stuck', { conditions });
    await expect.poll(message).toMatch(/^No replica is available\. Pods are Unschedulable/);
  });

  test('are left out with no permission for Pods and Ingresses, and all else works', async () => {
    const token = await cluster.createAccount('narrow', [
      {
        apiGroups: ['gems.kubegems.io', 'coordination.k8s.io', 'apiextensions.k8s.io'],
        resources: ['*'],
        verbs: ['*'],
      },
      { apiGroups: ['', 'apps'], resources: ['services', 'deployments'], verbs: ['get', 'list', 'watch'] },
    ]);
    const narrow = { kubeconfig: cluster.writeFile(cluster.kubeconfigText({ user: { token } })) };
    const product = await startProduct('run', { cluster: narrow, args: ['--mode=status'] });
    await cluster.setPort('stuck', 81);
    await cluster.untilPort('stuck', 81);
    await expect.poll(message).not.toContain('Unschedulable');

    const explained = JSON.parse(
      (await runCommand('explain', { cluster: narrow, args: ['stuck', '-ojson'] })).stdout,
    );
    await expect.poll(() => product.json('/api/gateways/stuck')).toEqual(explained);
    expect(explained.notes).toEqual([expect.stringMatching(/^Pods/), expect.stringMatching(/^Ingresses/)]);
    expect(explained.nodes.filter(({ state }) => state === 'broken')).toMatchObject([{ kind: 'Deployment' }]);
  });
});
