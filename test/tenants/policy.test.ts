import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { expectFollowed } from '../clusters/two-clusters.js';
import { refuseWrites } from '../support/admission.js';
import { condition, gateway, KINDS } from '../support/objects.js';
import { startProduct, stopProducts } from '../support/product.js';
import { sumOf } from '../support/prometheus.js';
import { useCluster } from '../support/servers.js';
import { NEVER, numbered, until } from '../support/wait.js';
import { createPolicy, untilHeld, untilPolicy } from './policies.js';

const FINALIZER = 'gateway-reconciler.dev/tenant';

const cluster = await useCluster();

describe('a TenantPolicy', () => {
  let product;
  beforeAll(async () => void (product = await startProduct('run', { cluster, args: ['--mode=status'] })));
  afterAll(stopProducts);

  const finalizersOf = async (name) => (await cluster.get('policy', name)).metadata.finalizers ?? [];
  const untilGone = (name) => until(`${name} to go`, async () => !(await cluster.get('policy', name)));

  async function serving(name, tenant = name) {
    await cluster.createServing(name, { tenant });
    await until(`${name} to be ready`, async () => (await cluster.ready(name)).status === 'True');
  }

  /** Returns once the refusal counts, which a policy that is only there to be refused shows. */
  async function refuse(name, resource, write) {
    const probe = `${name}-probe`;
    await createPolicy(cluster, probe, {});
    const lift = await refuseWrites(
      cluster,
      name,
      resource,
      `has(object.status) || has(object.metadata.finalizers) ? object.metadata.name.startsWith('${name}') : false`,
    );
    await until('the refusal', () =>
      write(probe).then(
        () => false,
        (error) => /refused/.test(error.message),
      ),
    );
    return lift;
  }

  test('gets its finalizer, then says how it stands, and mends both', async () => {
    const { metadata } = await cluster.create('policy', {
      metadata: { name: 'plain' },
      spec: { rateLimit: 5 },
    });
    const versions = [];
    const onEvent = ({ object }) => versions.push([object.metadata.finalizers, Boolean(object.status)]);
    await until('both writes', async () => {
      const enough = new AbortController();
      versions.length = 0;
      const handlers = { onOpen() {}, onEvent: (event) => onEvent(event) === 2 && enough.abort() };
      await cluster.client
        .watch(KINDS.policy, metadata.resourceVersion, handlers, enough.signal)
        .catch(String);
      return versions.length >= 2;
    });
    expect(versions.slice(0, 2)).toEqual([
      [[FINALIZER], false],
      [[FINALIZER], true],
    ]);

    await cluster.patch('policy', 'plain', { spec: { rateLimit: 7 } });
    const ready = { reason: 'Running', observedGeneration: 2, message: expect.stringContaining('up to 7') };
    await untilPolicy(cluster, 'plain', ready);
    await cluster.patch('policy', 'plain', { metadata: { finalizers: null } });
    await cluster.patchStatus('policy', 'plain', { conditions: null });
    await untilPolicy(cluster, 'plain', ready);
    await expect.poll(() => finalizersOf('plain')).toEqual([FINALIZER]);
  });

  test('says so while it matches no gateway', async () => {
    const matched = async () => condition(await cluster.get('policy', 'acmee'), 'Matched');
    await createPolicy(cluster, 'acmee', { paused: true });
    await expect.poll(matched).toMatchObject({ status: 'False', reason: 'NoGateways' });
    await untilPolicy(cluster, 'acmee', {
      reason: 'Paused',
      message: expect.stringContaining('No gateway has'),
    });
    expect((await cluster.kubectl(['get', 'tenantpolicy', 'acmee'])).stdout).toMatch(
      /MATCHED.*Paused +False/s,
    );
    await cluster.create('gateway', gateway('misspelt', { tenant: 'acmee' }));
    await expect.poll(matched).toMatchObject({ status: 'True', reason: 'GatewaysFound' });
    await cluster.delete('gateway', 'misspelt');
    await expect.poll(matched).toMatchObject({ status: 'False' });
  });

  test("runs the tenant's controller with no new list or watch", async () => {
    const resource = /^(deployments|tenantgateways)$/; // The API server watches Services itself.
    const watches = async () =>
      sumOf(await cluster.client.readText('/metrics', NEVER), 'apiserver_longrunning_requests', {
        resource,
        verb: 'WATCH',
      });
    const lists = await cluster.requests({ resource, verb: 'LIST' });
    for (const tenant of numbered('own', 3)) {
      await createPolicy(cluster, tenant, {});
      await serving(tenant);
    }
    await expectFollowed(cluster, 'own-0', 81);
    await expect.poll(watches).toBe(2);
    expect(await cluster.requests({ resource, verb: 'LIST' })).toBe(lists);
  });

  test('governs only its own gateways, as they change tenant and go', async () => {
    await Promise.all([serving('mover', 'free'), serving('doomed', 'frozen'), serving('bystander')]);
    await createPolicy(cluster, 'frozen', { paused: true });
    await cluster.patch('gateway', 'mover', { spec: { tenant: 'frozen' } });
    await untilHeld(product, 1);
    await Promise.all(['mover', 'doomed'].map((name) => cluster.setPort(name, 81)));
    await untilHeld(product, 2);
    await expectFollowed(cluster, 'bystander', 81);
    expect((await cluster.status('mover')).ports[0].port).toBe(80);

    await cluster.delete('gateway', 'doomed');
    await untilHeld(product, 1);
    await cluster.patch('gateway', 'mover', { spec: { tenant: 'free' } });
    await cluster.untilPort('mover', 81);
    await untilHeld(product, 0);
  });

  test("hands its gateways back on delete, and leaves others' finalizers", async () => {
    await serving('parting');
    await createPolicy(cluster, 'parting', { paused: true }, { finalizers: ['example.com/other'] });
    await cluster.setPort('parting', 81);
    await untilHeld(product, 1);
    await cluster.delete('policy', 'parting');
    await cluster.untilPort('parting', 81);
    await expect.poll(() => finalizersOf('parting')).toEqual(['example.com/other']);
  });

  test('says so when its finalizer is refused, and leaves the tenant served, within its cap, until it starts', async () => {
    const touch = (name) => cluster.patch('policy', name, { metadata: { labels: { at: `${Date.now()}` } } });
    const lift = await refuse('barred', 'tenantpolicies', touch);
    await cluster.create('policy', { metadata: { name: 'barred' }, spec: { rateLimit: 0.01 } });
    await untilPolicy(cluster, 'barred', { status: 'False', reason: 'StartFailed' });
    await serving('barred');
    await cluster.setPort('barred', 81);
    await untilHeld(product, 1);
    await cluster.delete('gateway', 'barred');
    await lift();
    await untilPolicy(cluster, 'barred', { status: 'True', reason: 'Running' });
  });

  test('rolls back a finalizer that a failed start added, and no other', async () => {
    const touch = (name) => cluster.patchStatus('policy', name, { observedGeneration: 1 });
    await refuse('mute', 'tenantpolicies/status', touch);
    await cluster.create('policy', { metadata: { name: 'mute-new' }, spec: {} });
    const old = await cluster.create('policy', {
      metadata: { name: 'mute-old', finalizers: [FINALIZER] },
      spec: {},
    });
    const failed = (name) =>
      product.logged(/cannot apply/).filter(({ tenant }) => tenant === name).length > 1;
    await until('failed starts', () => failed('mute-new') && failed('mute-old'));
    await expect.poll(() => finalizersOf('mute-new')).toEqual([]);
    expect(await cluster.get('policy', 'mute-old')).toEqual(old);

    await cluster.delete('policy', 'mute-old');
    await untilGone('mute-old');
    await cluster.delete('policy', 'mute-new');
  });
});
