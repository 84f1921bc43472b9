import { RedisConnection } from '../../src/queue/redis-connection.js';
import { parseRedisUrl } from '../../src/queue/redis-url.js';
import { WorkQueue } from '../../src/queue/work-queue.js';
import { startCluster } from '../support/cluster.js';
import { captureLog } from '../support/log.js';
import { startProduct, stopProducts } from '../support/product.js';
import { sumOf } from '../support/prometheus.js';
import { startRedis } from '../support/redis.js';
import { startTcpProxy } from '../support/tcp-proxy.js';
import { NEVER, until } from '../support/wait.js';
import { NO_RATE_LIMIT, untilConverged } from './compare.js';
import { arrivalOf, Load } from './load.js';
import { repeated, show, spread, table } from './stats.js';

const DELAY_MS = 50;
/** Low, so that eight workers together still fit on two cores. */
const CONCURRENCY = 2;
const COUNTS = [1, 2, 4, 8];

/** How fast a backlog drains as workers are added, when every API call takes 50 ms longer. */
export async function workers({ perWorker, rounds }) {
  const [cluster, redis] = await Promise.all([startCluster(), startRedis()]);
  const proxy = await startTcpProxy(cluster.plane.ports.api, { delayMs: DELAY_MS });
  const distant = { kubeconfig: cluster.writeFile(cluster.kubeconfigText({ port: proxy.port })) };
  const connection = new RedisConnection(parseRedisUrl(redis.url), 'gateway-reconciler', captureLog().log);
  const queue = new WorkQueue(connection, 'local');
  const load = new Load(cluster);
  let watcher;

  async function drain(count) {
    await queue.bull.pause();
    const sent = await load.send(load.names.slice(0, count));
    await until('the backlog', async () => (await watcher.json('/api/backlog')).backlog === count);
    const startedAt = performance.now();
    await queue.bull.resume();
    await arrivalOf(sent);
    return count / ((performance.now() - startedAt) / 1000);
  }

  /** The most of several looks, since each watch is closed for a moment every few seconds. */
  async function openWatches() {
    const look = async () =>
      sumOf(await cluster.client.readText('/metrics', NEVER), 'apiserver_longrunning_requests', {
        verb: 'WATCH',
      });
    return Math.max(...(await repeated(8, look)));
  }

  try {
    await load.growTo(perWorker * COUNTS.at(-1));
    await untilConverged(await startProduct('run', { cluster, redis, args: NO_RATE_LIMIT }));
    await load.untilAllHaveStatus();
    await stopProducts();
    watcher = await startProduct('watch', { cluster, redis, args: NO_RATE_LIMIT });
    await untilConverged(watcher);
    const results = [];
    let running = 0;
    for (const count of COUNTS) {
      console.error(`${count} workers`);
      for (; running < count; running++) {
        await startProduct('work', {
          cluster: distant,
          redis,
          args: [...NO_RATE_LIMIT, `--concurrency=${CONCURRENCY}`],
        });
      }
      await drain(perWorker * count);
      const perSecond = spread(await repeated(rounds, () => drain(perWorker * count)));
      const ofLinear = perSecond.median / count / (results[0]?.perSecond ?? perSecond).median;
      results.push({ workers: count, perSecond, ofLinear, watches: await openWatches() });
    }
    return results;
  } finally {
    load.stop();
    await stopProducts();
    connection.close();
    await Promise.all([proxy.stop(), cluster.stop(), redis.stop()]);
  }
}

export function workersTable(results) {
  return table([
    [
      `workers (concurrency ${CONCURRENCY}, +${DELAY_MS} ms a call)`,
      'changes a second',
      'share of linear (target ≥ 0.85)',
      'watches on the API server',
    ],
    ...results.map((each) => [each.workers, show(each.perSecond, 0), each.ofLinear.toFixed(2), each.watches]),
  ]);
}
