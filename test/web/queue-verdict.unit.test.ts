import { expect, test } from 'vitest';
import { queueVerdict } from '../../src/web/dashboard/public/views/queue-verdict.js';

function overview({ queue = {}, local = {}, problem, ...rest }: any) {
  const clusters = [{ name: 'local', problem, queue: { oldestMs: 0, failing: 0, ...local } }];
  return { leader: 'a', queue: { backlog: 5, runnable: 5, workers: [{}], ...queue }, clusters, ...rest };
}

test.each([
  ['The queue is keeping up', {}],
  ['No watcher leads', { leader: undefined }],
  ['No worker is running', { queue: { workers: [] } }],
  ['The rate limit is biting in local', { local: { limited: true, oldestMs: 60_000 } }],
  ['The queue is falling behind', { local: { oldestMs: 60_000 } }],
  ['Reconciles are failing for 1 gateway', { local: { oldestMs: 60_000, failing: 1 } }],
  ['Changes in local are not being followed', { problem: 'cannot reach the API server' }],
])('the overview says "%s" when that is the worst news', (headline, state) => {
  expect(queueVerdict(overview(state))[1]).toBe(headline);
});
