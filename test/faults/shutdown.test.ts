import { describe, expect, test } from 'vitest';
import { STATUS_WRITE } from '../support/api-proxy.js';
import { useCluster } from '../support/servers.js';
import { until } from '../support/wait.js';
import { type Installation, QUEUE, withInstallation } from './installation.js';

/** A process in the middle of writing port 81. */
async function busy(site: Installation, grace: string) {
  const product = await site.start('run', { args: [`--shutdown-grace=${grace}`] });
  const name = await site.addGateway();
  await site.untilIdle();
  const write = site.api.hold(STATUS_WRITE);
  await site.cluster.setPort(name, 81);
  await until('a write under way', write.count);
  return { product, name, write };
}

const cluster = await useCluster();

describe.concurrent('on SIGTERM', () => {
  test('the Lease is released at once, and a running job is finished', () =>
    withInstallation(cluster, async (site) => {
      const { product, name, write } = await busy(site, '5m');
      product.child.kill('SIGTERM');
      await until('the Lease to be released', async () => !(await site.leaseHolder()));
      expect(await product.get('/readyz')).toMatchObject({
        status: 503,
        text: expect.stringContaining('shutting down'),
      });
      product.child.kill('SIGTERM');
      write.release();
      expect(await product.exited).toBe(0);
      expect((await cluster.status(name)).ports[0].port).toBe(81);
      expect(await site.redis.call('LLEN', `${QUEUE}:active`)).toBe(0);
    }));

  test('a job that outlasts the grace period is handed back', () =>
    withInstallation(cluster, async (site) => {
      const { product, name, write } = await busy(site, '200ms');
      const [job] = await site.redis.call('LRANGE', `${QUEUE}:active`, 0, -1);
      expect(await product.stop()).toBe(0);
      write.drop();
      const waiting = [
        ...(await site.redis.call('ZRANGE', `${QUEUE}:prioritized`, 0, -1)),
        ...(await site.redis.call('LRANGE', `${QUEUE}:wait`, 0, -1)),
      ];
      expect(waiting).toEqual([job]);
      expect((await cluster.status(name)).ports[0].port).toBe(80);
    }));

  test.for([
    ['away', (link) => link.cut()],
    ['silent', (link) => link.silence({ newToo: true })],
  ])('a busy process exits with 0 though Redis and the API server are %s', ([, harm]: any) =>
    withInstallation(cluster, async (site) => {
      const { product } = await busy(site, '1s');
      [site.redisLink, site.apiLink].forEach(harm);
      product.child.kill('SIGTERM');
      // A pod's own grace period.
      await until('it to exit', () => product.child.exitCode !== null, 30_000);
      expect(await product.exited).toBe(0);
      expect(product.lines.filter((line) => !line.startsWith('{'))).toEqual([]);
    }),
  );
});
