import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { afterAll, inject } from 'vitest';
import { localKubeconfig } from '../../src/kube/kubeconfig.js';
import { TestCluster } from './cluster.js';
import { killProducts } from './product.js';
import { startRedis } from './redis.js';

/**
 * A clean cluster for this test file alone, with the gateway namespace and our CRDs. Call it at the top of the
 * file. Other files have used its API server, so compare request counts before and after, never with zero.
 * For API server flags, no CRDs, or a server to kill, use `startCluster`.
 */
export async function useCluster() {
  const socket = connect(inject('clusterPool' as never) as string);
  const [line] = await once(createInterface({ input: socket }), 'line');
  const { error, ...plane } = JSON.parse(line);
  if (error) throw new Error(error);
  const cluster = new TestCluster({
    ...plane,
    kubeconfig: localKubeconfig({ inCluster: false, defaultFile: plane.kubeconfigFile }),
    stop: () => once(socket.end(), 'close'),
  });
  // A process that is left running would write to the next file's cluster.
  afterAll(() => killProducts().then(() => cluster.stop()));
  return cluster;
}

/** An empty Redis for this test file. It starts in milliseconds, so it is not shared. */
export async function useRedis(flags: string[] = []) {
  const redis = await startRedis(flags);
  afterAll(() => redis.stop());
  return redis;
}
