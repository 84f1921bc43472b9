import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Refresher } from '../../src/kube/refresher.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Each refresh takes a second of virtual time. */
async function start(failing = 0) {
  const seen = { started: 0, running: 0, mostAtOnce: 0, failures: 0 };
  const refresh = async () => {
    seen.started++;
    seen.mostAtOnce = Math.max(seen.mostAtOnce, ++seen.running);
    await new Promise((resolve) => setTimeout(resolve, 1000));
    seen.running--;
    if (seen.started <= failing) throw new Error('refused');
  };
  const refresher = new Refresher(refresh, () => seen.failures++, 500);
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  refresher.run(stop.signal);
  await vi.advanceTimersByTimeAsync(60_000);
  return { refresher, seen };
}

test('a burst of changes within 500 ms causes one refresh', async () => {
  const { refresher, seen } = await start();
  for (let change = 0; change < 10; change++) {
    refresher.markStale();
    await vi.advanceTimersByTimeAsync(49);
  }
  await vi.advanceTimersByTimeAsync(60_000);
  expect(seen.started).toBe(2);
});

test('changes during a refresh cause one more, and the two do not overlap', async () => {
  const { refresher, seen } = await start();
  refresher.markStale();
  await vi.advanceTimersByTimeAsync(600);
  expect(seen.running).toBe(1);
  refresher.markStale();
  refresher.markStale();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(seen).toMatchObject({ started: 3, mostAtOnce: 1 });
});

test('a failed refresh is tried again with no change to prompt it', async () => {
  const { seen } = await start(3);
  expect(seen).toMatchObject({ started: 4, failures: 3 });
});
