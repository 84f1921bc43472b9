import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startProduct, stopProducts } from '../support/product.js';
import { ROOT } from '../support/programs.js';
import { useCluster, useRedis } from '../support/servers.js';
import { numbered } from '../support/wait.js';

const [cluster, redis] = await Promise.all([useCluster(), useRedis()]);

describe('metrics of two watchers and a worker', () => {
  let leader, standby, worker;
  const start = (command) => startProduct(command, { cluster, redis, args: ['--mode=status'] });
  const overWatchers = async (name, labels = {}) =>
    (await leader.metric(name, labels)) + (await standby.metric(name, labels));

  beforeAll(async () => {
    for (const name of numbered('metered', 3)) await cluster.createServing(name);
    leader = await start('watch');
    standby = await start('watch');
  });
  afterAll(stopProducts);

  test('count the backlog, the gateways and the leader once', async () => {
    await expect.poll(() => standby.json('/api/backlog')).toEqual({ backlog: 3, runnable: 3 });
    expect(await overWatchers('workqueue_depth')).toBe(3);
    expect(await overWatchers('gateway_reconciler_gateways', { cluster: 'local', reason: 'Available' })).toBe(
      3,
    );
    expect(await overWatchers('leader_election_master_status')).toBe(1);
    expect(await standby.metric('workqueue_adds_total')).toBe(0);
    expect(await leader.metric('workqueue_adds_total')).toBeGreaterThanOrEqual(3);
  });

  test("are plotted by the standby too, from the leader's reports", async () => {
    const latest = async () => (await standby.json('/api/overview')).trend.at(-1);
    await expect.poll(latest).toMatchObject({ backlog: 3, oldestMs: expect.toSatisfy((ms) => ms > 0) });
  });

  test('count each reconcile, its latency and its API call', async () => {
    worker = await start('work');
    await expect.poll(() => worker.metric('gateway_reconciler_event_to_status_seconds_count')).toBe(3);
    expect(
      await worker.metric('controller_runtime_reconcile_total', { result: 'success' }),
    ).toBeGreaterThanOrEqual(3);
    expect(await worker.metric('rest_client_requests_total', { method: 'PATCH', code: '200' })).toBe(3);
    await expect.poll(() => overWatchers('workqueue_depth')).toBe(0);
  });

  test('come from a worker that serves no dashboard', async () => {
    for (const path of ['/', '/api/gateways', '/queues']) expect((await worker.get(path)).status).toBe(404);
  });

  test('count an event that changes no status as filtered', async () => {
    await cluster.patch('service', 'metered-0', { metadata: { labels: { colour: 'red' } } });
    await expect
      .poll(() => leader.metric('gateway_reconciler_events_filtered_total', { kind: 'Service' }))
      .toBe(1);
  });

  test('name no gateway, and are those of the manual', async () => {
    const text = (await leader.get('/metrics')).text + (await worker.get('/metrics')).text;
    const manual = readFileSync(join(ROOT, 'docs/metrics.md'), 'utf8');
    const namesIn = (source, pattern) => new Set(Array.from(source.matchAll(pattern), ([, name]) => name));
    expect(text).not.toContain('metered');
    expect(namesIn(manual, /^\| `(\w+)`/gm)).toEqual(namesIn(text, /^# TYPE (\w+)/gm));
  });

  test('move to the standby when it takes over', async () => {
    await leader.stop();
    await expect.poll(() => standby.metric('gateway_reconciler_gateways')).toBe(3);
  });
});
