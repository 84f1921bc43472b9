import { randomUUID } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { LeaseElector } from '../../src/kube/lease-elector.js';
import { captureLog } from '../support/log.js';
import { NAMESPACE } from '../support/objects.js';
import { useCluster } from '../support/servers.js';
import { until } from '../support/wait.js';
import { connect } from './connect.js';

const QUICK = { durationMs: 6000, renewDeadlineMs: 3000, renewMs: 300, pollMs: 200 };
const DEFAULT = { durationMs: 15_000, renewDeadlineMs: 10_000, renewMs: 2000, pollMs: 1000 };
/** A Lease that no test outlasts. */
const LASTING = { ...QUICK, durationMs: 3_600_000, renewDeadlineMs: 1_800_000 };

const cluster = await useCluster();

// These tests mostly wait.
vi.setConfig({ maxConcurrency: 20 });

describe.concurrent('leader election', () => {
  async function candidate(context, name, identity, timing = QUICK) {
    const { client, start, ...proxies } = await connect(cluster, context);
    const elector = new LeaseElector(client, {
      namespace: NAMESPACE,
      name,
      identity,
      timing,
      ...captureLog(),
    });
    const terms = [];
    const stop = start(async (signal) => {
      const noting = elector.leading.whileSet(signal, async (term) => {
        const times = terms[terms.push({ from: performance.now() }) - 1];
        term.addEventListener('abort', () => (times.to = performance.now()));
      });
      await Promise.all([elector.run(signal), noting]);
    });
    const untilLeading = () => until(`${identity} to lead`, () => elector.leading.value);
    return { ...proxies, elector, terms, stop, untilLeading };
  }

  const inYears = (years) => new Date(Date.now() + years * 3e10).toISOString().replace('Z', '000Z');
  const heldByAnother = (name, renewTime, leaseDurationSeconds) =>
    cluster.create('lease', {
      metadata: { name },
      spec: { holderIdentity: 'other', renewTime, leaseDurationSeconds },
    });

  test('leaves a Lease alone while it is renewed, though its clock is years behind', async (context) => {
    const name = randomUUID();
    await heldByAnother(name, inYears(-5), 4);
    const { terms, elector } = await candidate(context, name, 'a');
    const startedAt = performance.now();
    await until('more than its duration to pass', async () => {
      await cluster.patch('lease', name, { spec: { renewTime: inYears(-5) } });
      await new Promise((resolve) => setTimeout(resolve, 200));
      return performance.now() - startedAt > 6000 && elector.holder;
    });
    expect([elector.holder, terms]).toEqual(['other', []]);
  });

  test('takes a Lease one duration after it stopped changing, though its clock is years ahead', async (context) => {
    const name = randomUUID();
    await heldByAnother(name, inYears(5), 2);
    const startedAt = performance.now();
    const { terms, untilLeading } = await candidate(context, name, 'a');
    await untilLeading();
    expect(terms[0].from - startedAt).toBeGreaterThan(2000);
    expect((await cluster.get('lease', name)).spec).toMatchObject({
      holderIdentity: 'a',
      leaseTransitions: 1,
    });
  });

  test('elects one of several that start at once', async (context) => {
    const name = randomUUID();
    const all = await Promise.all(['a', 'b', 'c', 'd'].map((id) => candidate(context, name, id, LASTING)));
    await until('all to know the leader', () => all.every(({ elector }) => elector.holder));
    expect(new Set(all.map(({ elector }) => elector.holder)).size).toBe(1);
    expect(all.flatMap(({ terms }) => terms)).toHaveLength(1);
  });

  test('has a leader that cannot renew stop before the standby starts, and follow once it is back', async (context) => {
    const name = randomUUID();
    const leader = await candidate(context, name, 'a');
    await leader.untilLeading();
    const standby = await candidate(context, name, 'b', LASTING);
    leader.link.silence({ newToo: true });
    await standby.untilLeading();
    expect(leader.terms.at(-1).to).toBeLessThan(standby.terms[0].from);
    expect(leader.elector.problem.message).toMatch(/API server.*no answer/);
    leader.link.heal();
    await until('the old leader to follow', () => leader.elector.holder === 'b');
    expect(leader.elector.leading.value).toBe(false);
  });

  test('releases the Lease on a stop, so that the standby need not wait for it', async (context) => {
    const name = randomUUID();
    const leader = await candidate(context, name, 'a', LASTING);
    await leader.untilLeading();
    const standby = await candidate(context, name, 'b', LASTING);
    await until('the standby to see the leader', () => standby.elector.holder === 'a');
    await leader.stop();
    await standby.untilLeading();
    expect(leader.terms[0].to).toBeLessThan(standby.terms[0].from);
  });

  test("steps down when the Lease is taken from it, and does not release the other's", async (context) => {
    const name = randomUUID();
    const leader = await candidate(context, name, 'a', LASTING);
    await leader.untilLeading();
    await cluster.patch('lease', name, { spec: { holderIdentity: 'other' } });
    await until('it to step down', () => !leader.elector.leading.value);
    await leader.stop();
    expect((await cluster.get('lease', name)).spec.holderIdentity).toBe('other');
  });

  test('keeps the Lease in one term, with no call sent twice, when every answer takes 4.5 s', async (context) => {
    const { api, terms, untilLeading } = await candidate(context, randomUUID(), 'a', DEFAULT);
    await untilLeading();
    const fast = api.calls(/./).length;
    api.slow(/./, 4500);
    await until(
      'three slow renewals',
      () =>
        api
          .calls(/./)
          .slice(fast)
          .filter(({ status }) => status).length >= 3,
    );
    expect(terms).toEqual([{ from: expect.any(Number) }]);
    // A renewal that was sent twice would get 409 once.
    expect(
      api
        .calls(/./)
        .slice(fast, fast + 3)
        .map(({ status }) => status),
    ).toEqual([200, 200, 200]);
  });

  test('makes way while a condition holds, and campaigns again once it ends', async (context) => {
    const name = randomUUID();
    const first = await candidate(context, name, 'a', LASTING);
    await first.untilLeading();
    let unfit = true;
    first.elector.makeWay(() => unfit);
    expect(first.elector.leading.value).toBe(false);
    await until('the release', () => !first.elector.holder);
    const second = await candidate(context, name, 'b', LASTING);
    await until('the first to see the second lead', () => first.elector.holder === 'b');
    unfit = false;
    second.elector.makeWay(3_600_000);
    await first.untilLeading();
    expect([first.terms.length, second.terms.length]).toEqual([2, 1]);
  });

  test('says that the holder is stale while the Lease cannot be read', async (context) => {
    const { elector, link, untilLeading } = await candidate(context, randomUUID(), 'a');
    await untilLeading();
    link.cut();
    await until('it to be stale', () => elector.holderIsStale);
    link.heal();
    await until('it to be current', () => !elector.holderIsStale);
  });

  test('makes a deleted Lease again', async (context) => {
    const name = randomUUID();
    await (await candidate(context, name, 'a', LASTING)).untilLeading();
    await cluster.delete('lease', name);
    expect((await until('the Lease', () => cluster.get('lease', name))).spec.holderIdentity).toBe('a');
  });
});
