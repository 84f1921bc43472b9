import assert from 'node:assert/strict';
import { NAMESPACE } from '../../support/objects.js';
import { inParallel, numbered, until } from '../../support/wait.js';
import { KEYS, QUEUE, unhurried } from '../installation.js';
import { type Scenario, timed } from '../scenario.js';

const STATUS_MODE = { args: ['--mode=status'] };
const BULLMQ_KEYS =
  'wait active paused prioritized completed failed delayed marker meta events stalled stalled-check id pc limiter';

export const STUCK_QUEUE_FAULTS: Scenario[] = [
  {
    name: 'the leader alone loses Redis',
    targetMs: 25_000,
    async run(site) {
      const leader = await site.start('watch', STATUS_MODE);
      await site.start('run', { ...STATUS_MODE, env: { REDIS_URL: site.redis.url } });
      const name = await site.addGateway();
      site.redisLink.silence({ newToo: true });
      const recoveryMs = await timed(() =>
        site.cluster.setPort(name, 81).then(() => site.untilPort(name, 81)),
      );
      assert.equal(leader.logged(/making way/).length, 1);
      return recoveryMs;
    },
  },
  {
    name: 'each of our keys in Redis has the wrong type',
    targetMs: 10_000,
    async run(site) {
      const product = await site.start('run', STATUS_MODE);
      const name = await site.addGateway();
      await site.untilIdle();
      const keys = [
        ...['snapshots', 'failures', 'asked'].map((key) => `${KEYS}:${key}`),
        ...[...BULLMQ_KEYS.split(' '), `de:${NAMESPACE}/${name}`].map((key) => `${QUEUE}:${key}`),
        ...['owner', 'workers', 'watchers'].map((key) => KEYS.replace('{local}', key)),
      ];
      const spoil = `for _, key in ipairs(KEYS) do
        redis.call('DEL', key)
        if key:find('stalled$') or key:find('asked$') then redis.call('SET', key, 'x') else redis.call('SADD', key, 'x') end
      end`;
      await site.redis.call('EVAL', spoil, keys.length, ...keys);
      const recoveryMs = await timed(() =>
        site.cluster.setPort(name, 81).then(() => site.untilPort(name, 81)),
      );
      await product.untilReady();
      await until('the log to name a key', () =>
        product.logged(/wrong kind of value/).some(({ key }) => key === `${KEYS}:snapshots`),
      );
      await unhurried(
        'the worker to report',
        async () => (await product.metric('gateway_reconciler_workers')) === 1,
      );
      return recoveryMs;
    },
  },
  {
    name: '1,200 gateways wait for a worker, and Redis has 1 MB to spare',
    targetMs: 15_000,
    alone: true,
    async run(site) {
      const names = numbered(site.id, 1200);
      // Redis has seen no command of ours yet. Its statistics of them will take more than this 1 MB.
      const [, used] = /used_memory:(\d+)/.exec(await site.redis.call('INFO', 'memory'));
      await site.redis.call('CONFIG', 'SET', 'maxmemory', Number(used) + 2 ** 20);
      const watcher = await site.start('watch', STATUS_MODE);
      await inParallel(names, (name) => site.createGateway(name));
      await unhurried('the whole backlog', async () => {
        const { backlog, runnable } = await watcher.json('/api/backlog');
        return backlog === 1200 && runnable === 1200;
      });
      assert.ok((await site.redis.call('HLEN', `${KEYS}:snapshots`)) <= 200);
      return timed(async () => {
        await site.launch('work', STATUS_MODE);
        await unhurried('every status', async () =>
          names.every((name) => site.witness.status(name)?.conditions),
        );
      });
    },
  },
];
