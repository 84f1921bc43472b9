import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Supervisor } from '../../src/runtime/supervisor.js';
import { sleep, untilAborted } from '../../src/runtime/lifecycle.js';
import { NEVER } from '../support/wait.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

/** Children run until stopped, unless their key has a body of its own. */
function supervise(bodies = {}) {
  const seen: string[] = [];
  const failures: string[] = [];
  const supervisor = new Supervisor<any>({
    async run(key, spec, signal) {
      seen.push(`start ${key}${spec}`);
      await (bodies[key] ?? untilAborted)(signal);
      seen.push(`end ${key}${spec}`);
    },
    onFailure: (key) => failures.push(key),
  });
  return { supervisor, seen, failures };
}

const slowToStop = (signal) => untilAborted(signal).then(() => sleep(1000, NEVER));

test('starts one child for a key that is started twice, at once or later', async () => {
  const { supervisor, seen } = supervise();
  supervisor.start('a', [1]);
  supervisor.start('a', [1]);
  await pass();
  supervisor.start('a', [1]);
  await pass();
  expect(seen).toEqual(['start a1']);
});

test('does no harm in stopping what is not running, or in stopping twice', async () => {
  const { supervisor, seen } = supervise();
  await supervisor.stop('a');
  supervisor.start('a', 1);
  await pass();
  await Promise.all([supervisor.stop('a'), supervisor.stop('a'), supervisor.stop('b')]);
  expect(seen).toEqual(['start a1', 'end a1']);
});

test('never runs a child that is stopped before its turn', async () => {
  const { supervisor, seen } = supervise();
  supervisor.start('a', 1);
  await supervisor.stop('a');
  expect(seen).toEqual([]);
});

test('takes a start that a stop cuts short for no failure', async () => {
  const { supervisor, failures } = supervise({
    a: (signal) => untilAborted(signal).then(() => signal.throwIfAborted()),
  });
  supervisor.start('a', 1);
  await pass();
  await supervisor.stop('a');
  expect([failures, vi.getTimerCount()]).toEqual([[], 0]);
});

test('replaces a child only once it has ended, and with the newest spec alone', async () => {
  const { supervisor, seen } = supervise({ a: slowToStop });
  for (const spec of [1, 2, 3]) {
    supervisor.start('a', spec);
    await pass();
  }
  expect(seen).toEqual(['start a1']);
  await pass(1000);
  expect(seen).toEqual(['start a1', 'end a1', 'start a3']);
});

test('starts a key again that is started while it stops', async () => {
  const { supervisor, seen } = supervise({ a: slowToStop });
  supervisor.start('a', 1);
  await pass();
  void supervisor.stop('a');
  supervisor.start('a', 1);
  await pass(1000);
  expect(seen).toEqual(['start a1', 'end a1', 'start a1']);
});

test('lets neither a child that hangs nor one that throws touch another', async () => {
  const { supervisor, seen, failures } = supervise({
    hangs: () => new Promise(() => undefined),
    throws: () => Promise.reject(new Error('no')),
  });
  for (const key of ['hangs', 'throws', 'a']) supervisor.start(key, 1);
  await pass(1000);
  void supervisor.stop('hangs');
  supervisor.start('a', 2);
  await pass();
  expect(seen.filter((each) => / a\d/.test(each))).toEqual(['start a1', 'end a1', 'start a2']);
  expect(new Set(failures)).toEqual(new Set(['throws']));
});

test('rolls a failed start back, and retries it ever more slowly until it is stopped', async () => {
  const attempts = [];
  const { supervisor } = supervise({
    a(signal) {
      attempts.push({ signal, at: Date.now() });
      throw new Error('no');
    },
  });
  supervisor.start('a', 1);
  await pass(10_000);
  const gaps = attempts.slice(1).map(({ at }, index) => at - attempts[index].at);
  expect(gaps.length).toBeGreaterThan(3);
  expect(gaps.every((gap, index) => gap > (gaps[index - 1] ?? 0))).toBe(true);
  expect(attempts.every(({ signal }) => signal.aborted)).toBe(true);
  await supervisor.stop('a');
  expect(vi.getTimerCount()).toBe(0);
});

test('stops every child on closing, and starts no more', async () => {
  const { supervisor, seen } = supervise();
  for (const key of ['a', 'b']) supervisor.start(key, 1);
  await pass();
  await supervisor.close();
  supervisor.start('c', 1);
  await supervisor.close();
  expect(seen).toEqual(['start a1', 'start b1', 'end a1', 'end b1']);
});
