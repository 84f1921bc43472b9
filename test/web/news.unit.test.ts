import { expect, test } from 'vitest';
import { newsOf } from '../../src/web/dashboard/public/views/news.js';

const ALL_READY = 'Every gateway is ready';
const ONE_FAILING = 'Reconciles are failing for 1 gateway';
const BEHIND = 'The queue is falling behind';

function headlines({ queue = {}, local = {}, gateways = {}, problem, ...rest }: any) {
  const cluster = {
    name: 'local',
    problem,
    gateways: { total: 9, ready: 9, stale: 0, staleWhilePaused: 0, ...gateways },
    queue: { oldestMs: 0, failing: 0, held: 0, waiting: 5, ...local },
  };
  const figures = { backlog: 5, runnable: 5, workers: [{}], ...queue };
  const overview = { now: 60_000, trend: [], leader: 'a', problems: [], queue: figures, clusters: [cluster] };
  return newsOf({ ...overview, ...rest }).map(({ title }) => title);
}

const failingForAMinute = { oldestMs: 60_000, failing: 1 };

test.each([
  [{}, ['The queue is keeping up', ALL_READY]],
  [{ leader: undefined }, ['No watcher leads', ALL_READY]],
  [{ queue: { workers: [] } }, ['No worker is running', ALL_READY]],
  [{ queue: { workers: [] }, redisRefusal: 'OOM' }, ['Redis refuses writes', ALL_READY]],
  [{ problems: ['a key has the wrong type'] }, ['This watcher is not ready', ALL_READY]],
  [{ local: { limited: true, oldestMs: 60_000 } }, ['The rate limit is biting in local', ALL_READY]],
  [
    { local: { held: 3, workerProblem: 'old workers run' } },
    ['Requests in local wait for a worker', ALL_READY],
  ],
  [{ local: { oldestMs: 60_000 } }, [BEHIND, ALL_READY]],
  [{ local: failingForAMinute, trend: [{ at: 58_000, backlog: 1 }] }, [ONE_FAILING, ALL_READY]],
  [{ local: failingForAMinute, trend: [{ at: 0, backlog: 50 }] }, [BEHIND, ONE_FAILING, ALL_READY]],
  [{ local: failingForAMinute, queue: { runnable: 5000 } }, [BEHIND, ONE_FAILING, ALL_READY]],
  [
    { local: { failing: 900 }, queue: { runnable: 600 } },
    ['Reconciles are failing for 900 gateways', BEHIND, ALL_READY],
  ],
  [
    { problem: 'cannot reach it', problems: ['cannot reach it'] },
    ['Changes in local are not being followed', 'The data from local is old'],
  ],
  [
    { local: { held: 2 }, gateways: { ready: 8, stale: 2 } },
    ['1 gateway not ready', 'The status of 2 gateways is stale', 'Tenant policies hold 2 requests'],
  ],
])('with %j the overview says, the worst first, %j', (state, expected) => {
  expect(headlines(state)).toEqual(expected);
});
