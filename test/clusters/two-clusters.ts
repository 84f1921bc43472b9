import { afterAll, afterEach } from 'vitest';
import { startProduct, stopProducts } from '../support/product.js';
import { useCluster, useRedis } from '../support/servers.js';
import { until } from '../support/wait.js';

/**
 * The cluster that the product runs against, one to be its member, and a Redis. Each cluster has a gateway "shop".
 * Members are removed after each test.
 */
export async function useTwoClusters() {
  const [hub, edge, redis] = await Promise.all([useCluster(), useCluster(), useRedis()]);
  await Promise.all([hub.createServing('shop'), edge.createServing('shop')]);
  afterEach(async () => {
    for (const { metadata } of await hub.list('secret')) await hub.delete('secret', metadata.name);
  });
  const keysOf = (name): Promise<string[]> => redis.call('KEYS', `*{${name}}*`);
  return {
    hub,
    edge,
    redis,
    keysOf,
    options: (...args) => ({ cluster: hub, redis, args: ['--multicluster', '--mode=status', ...args] }),
    addMember: (name, kubeconfig = edge.kubeconfigText(), { key = 'kubeconfig', mode = undefined } = {}) =>
      hub.create('secret', {
        metadata: {
          name,
          labels: { 'sigs.k8s.io/multicluster-runtime-kubeconfig': 'true' },
          annotations: { 'gateway-reconciler.dev/mode': mode },
        },
        stringData: { [key]: kubeconfig },
      }),
    changeMember: (name, kubeconfig) => hub.patch('secret', name, { stringData: { kubeconfig } }),
    setMode: (name, mode) =>
      hub.patch('secret', name, { metadata: { annotations: { 'gateway-reconciler.dev/mode': mode } } }),
    untilNoKeys: (name) => until(`the keys of ${name} to go`, async () => (await keysOf(name)).length === 0),
  };
}

/** A watcher and a worker that run until the end of the file. */
export async function useRoles(fleet) {
  afterAll(stopProducts);
  const [watcher, worker] = await Promise.all(
    ['watch', 'work'].map((role) => startProduct(role, fleet.options('--log-level=debug'))),
  );
  return { watcher, worker };
}

/** Also waits for the series to exist, so that 0 does not pass for absent. */
export function untilGauge(product, gauge, cluster, value) {
  const line = `gateway_reconciler_${gauge}${cluster ? `{cluster="${cluster}"}` : ''} ${value}\n`;
  return until(line, async () => (await product.get('/metrics')).text.includes(line));
}

export function untilNoSeries(product, cluster) {
  return until(
    `the series of ${cluster} to go`,
    async () => !(await product.get('/metrics')).text.includes(`cluster="${cluster}"`),
  );
}

/** Changes a Service, and waits for the gateway to follow. */
export async function expectFollowed(cluster, name, port) {
  await cluster.setPort(name, port);
  await cluster.untilPort(name, port);
}
