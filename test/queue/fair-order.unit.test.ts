import { expect, test } from 'vitest';
import { FairOrder } from '../../src/queue/fair-order.js';
import { numbered } from '../support/wait.js';

function withBacklog() {
  const order = new FairOrder();
  const noisy = numbered('noisy', 500).map((key) => order.place(key, 'noisy', false).priority);
  return { order, noisy };
}

test('a quiet group joins the round being served, and earlier rounds are closed to it', () => {
  const { order, noisy } = withBacklog();
  order.advance(noisy[200]);
  expect(order.place('quiet-0', 'quiet', false).priority).toBe(noisy[200]);
  expect(order.place('quiet-1', 'quiet', false).priority).toBe(noisy[201]);
});

test('a request that will merge takes no second turn', () => {
  const { order, noisy } = withBacklog();
  expect(order.place('noisy-300', 'noisy', false)).toEqual({ priority: noisy[300], promote: false });
  expect(order.place('noisy-new', 'noisy', false).priority).toBe(noisy[499] + 1);
});

test("a quiet group's background request does not wait for a noisy group's", () => {
  const order = new FairOrder();
  const noisy = numbered('noisy', 500).map((key) => order.place(key, 'noisy', true).priority);
  expect(order.place('quiet-0', 'quiet', true).priority).toBe(noisy[0]);
});

test('renumbering keeps the order', () => {
  const { order, noisy } = withBacklog();
  order.advance(noisy[200]);
  order.rebase();
  expect(order.place('quiet-0', 'quiet', false).priority).toBe(1);
  expect(order.place('noisy-new', 'noisy', false).priority).toBe(301);
});
