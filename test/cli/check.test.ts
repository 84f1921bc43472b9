import { beforeAll, describe, expect, test } from 'vitest';
import { MAX_NAMESPACES } from '../../src/providers/traefik/namespaces.js';
import { ingress } from '../differences/ingresses.js';
import { HAS_UPSTREAM, UPSTREAM_NOTE } from '../support/cluster.js';
import { deployment, gateway, httpPort, KINDS, NAMESPACE, service } from '../support/objects.js';
import { expectOneLineError } from '../support/one-line.js';
import { runCommand } from '../support/product.js';
import { useCluster } from '../support/servers.js';
import { NEVER, numbered } from '../support/wait.js';

const [cluster, member] = await Promise.all([useCluster(), useCluster()]);

const check = (...args) => runCommand('check', { cluster, args });
const subjectsOf = ({ differences }) => differences.map(({ name, subject }) => `${name}: ${subject}`);

function createNamespace(target, name, tenant?) {
  return target.create('namespace', { metadata: { name, labels: { 'gems.kubegems.io/tenant': tenant } } });
}

function createIngress(target, object) {
  return target.client.create({ ...KINDS.ingress, namespace: object.metadata.namespace }, object, NEVER);
}

/** A kubeconfig that may list everything that `check` reads, except one resource. */
async function withoutRightTo(resource) {
  const all = ['tenantgateways', 'services', 'deployments', 'ingresses', 'namespaces'];
  const rules = [{ apiGroups: ['*'], resources: all.filter((each) => each !== resource), verbs: ['list'] }];
  const token = await cluster.createAccount(`no-${resource}`, rules);
  return { kubeconfig: cluster.writeFile(cluster.kubeconfigText({ user: { token } })) };
}

beforeAll(async () => {
  await Promise.all([createNamespace(cluster, 'shop', 'acme'), createNamespace(cluster, 'blog', 'press')]);
  const configMapData = { 'proxy-body-size': '50m', 'global-auth-url': 'https://me:hunter2@auth.test/' };
  const byAnnotation = ingress(
    'old',
    { 'mirror-target': 'hunter2' },
    { spec: { ingressClassName: undefined } },
  );
  byAnnotation.metadata.annotations['kubernetes.io/ingress.class'] = 'edge';
  await Promise.all([
    cluster.create('gateway', gateway('edge', { configMapData })),
    cluster.create('gateway', gateway('clean')),
    cluster.create('gateway', gateway('theirs', { provider: 'existing', configMapData })),
    cluster.create('service', service('edge', { ports: [httpPort(80), { name: 'mysql', port: 3306 }] })),
    createIngress(
      cluster,
      ingress('web', { 'denylist-source-range': '192.0.2.0/24', 'ssl-redirect': 'false' }),
    ),
    createIngress(cluster, ingress('news', {}, { namespace: 'blog' })),
    createIngress(cluster, ingress('fine', { 'proxy-body-size': '8m' }, { className: 'clean' })),
    createIngress(cluster, byAnnotation),
  ]);
});

describe('check', () => {
  test('lists every kind of difference with protections first, quotes no secret, and exits with 1', async () => {
    const { code, stdout, stderr } = await check('-o', 'json');
    const checks = JSON.parse(stdout);
    expect(checks.map(({ cluster, name }) => `${cluster}/${name}`)).toEqual([
      'local/clean',
      'local/edge',
      'local/theirs',
    ]);
    expect(checks.map(subjectsOf)).toEqual([
      [],
      [
        'web: nginx.ingress.kubernetes.io/denylist-source-range',
        'edge: configMapData.global-auth-url',
        'news: namespace blog',
        'old: nginx.ingress.kubernetes.io/mirror-target',
        'edge: port 3306 (mysql)',
        'edge: configMapData.proxy-body-size',
      ],
      [],
    ]);
    expect(stdout).not.toContain('hunter2');
    expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
  });

  test('prints the object, the problem, the advice and the argument as text', async () => {
    const { code, stdout } = await check('edge');
    expect(stdout).toMatch(
      /^edge: 6 differences\n\n {2}PROTECTION: Ingress shop\/web, .*denylist.*\n.*get in\.\n.*Block/,
    );
    expect(stdout).toContain('\n      - --providers.kubernetesingressnginx.proxybodysize=52428800\n');
    expect(code).toBe(1);
  });

  test('exits with 0 for a gateway with no differences, and for one that has nothing to move', async () => {
    expect(await check('clean')).toEqual({ code: 0, stdout: 'clean: no differences\n', stderr: '' });
    expect(await check('theirs')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('nothing to move'),
    });
  });

  test('stops reporting what the spec has settled, before the provider is set', async () => {
    const configMapData = { 'proxy-read-timeout': '300' };
    await cluster.create('gateway', gateway('shared', { configMapData }));
    await createIngress(cluster, ingress('guest', {}, { namespace: 'blog', className: 'shared' }));
    const [{ differences }] = JSON.parse((await check('shared', '-o', 'json')).stdout);
    expect(differences).toHaveLength(2);
    const args = differences.flatMap((each) => each.args ?? []);
    await cluster.patch('gateway', 'shared', { spec: { traefik: { args, namespaceSelector: {} } } });
    expect(await check('shared')).toMatchObject({ code: 0 });
  });

  test('lists only what Traefik does not honour once the gateway has moved', async () => {
    const labels = { 'gateway-reconciler.dev/provider': 'traefik' };
    await Promise.all([
      cluster.create(
        'gateway',
        gateway('moved', { provider: 'traefik', configMapData: { 'use-gzip': 'true' } }),
      ),
      createIngress(cluster, ingress('late', { 'mirror-target': 'x' }, { className: 'moved' })),
    ]);
    const found = async () => subjectsOf(JSON.parse((await check('moved', '-o', 'json')).stdout)[0]);
    expect(await found()).toHaveLength(2);
    await cluster.create('deployment', deployment('moved', {}, { labels }));
    expect(await found()).toEqual(['late: nginx.ingress.kubernetes.io/mirror-target']);
  });

  test('past the limit, names an Ingress of the namespace that the proxy leaves out', async () => {
    const names = ['a-late', ...numbered('full-', MAX_NAMESPACES)];
    const bound = names.toSorted().at(-1);
    await Promise.all(names.map((name) => createNamespace(cluster, name, 'full')));
    const labels = {
      'gateway-reconciler.dev/provider': 'traefik',
      'gateway-reconciler.dev/gateway': 'full',
      'gateway-reconciler.dev/gateway-namespace': NAMESPACE,
    };
    const binding = {
      metadata: { name: `gateway-reconciler:${NAMESPACE}:full`, labels },
      roleRef: {
        apiGroup: 'rbac.authorization.k8s.io',
        kind: 'ClusterRole',
        name: 'gateway-reconciler-proxy',
      },
    };
    await Promise.all([
      cluster.create('gateway', gateway('full', { tenant: 'full', provider: 'traefik' })),
      ...names
        .slice(1)
        .map((namespace) => cluster.client.create({ ...KINDS.roleBinding, namespace }, binding, NEVER)),
      createIngress(cluster, ingress('left-out', {}, { namespace: 'a-late', className: 'full' })),
      createIngress(cluster, ingress('served', {}, { namespace: bound, className: 'full' })),
    ]);
    const [found] = JSON.parse((await check('full', '-o', 'json')).stdout);
    expect(subjectsOf(found)).toEqual(['left-out: namespace a-late']);
  });

  test('prints no control characters', async () => {
    await cluster.create('gateway', gateway('odd', { configMapData: { 'a\u001b[31m\u009b\u202eb': 'x' } }));
    for (const { stdout } of await Promise.all([check('odd'), check('odd', '-o', 'json')]))
      expect(stdout).toMatch(/^[\n -~\ufffd]*configMapData\.a[\n -~\ufffd]*$/);
  });

  test('suggests a near name', async () => {
    expectOneLineError(await check('egde'), /did you mean edge\?/);
  });

  test.each(['ingresses', 'namespaces'])(
    'fails, and calls nothing clean, if it may not list %s',
    async (resource) => {
      const result = await runCommand('check', { cluster: await withoutRightTo(resource), args: ['clean'] });
      expectOneLineError(result, new RegExp(`cannot list ${resource}`));
      expect(result.stdout).toBe('');
    },
  );

  test('covers member clusters, and exits with 1 when one cannot be read', async () => {
    const addMember = (hub, name, kubeconfig) =>
      hub.create('secret', {
        metadata: { name, labels: { 'sigs.k8s.io/multicluster-runtime-kubeconfig': 'true' } },
        stringData: { kubeconfig },
      });
    await Promise.all([
      addMember(cluster, 'far', member.kubeconfigText()),
      member.create('gateway', gateway('remote')),
    ]);
    const args = ['--multicluster', `--system-namespace=${NAMESPACE}`];
    expect((await check(...args)).stdout).toContain('remote in cluster far: no differences');
    expect(await check(...args, '--cluster=far')).toMatchObject({ code: 0 });

    await addMember(member, 'broken', 'not a kubeconfig');
    const fromMember = (...more) => runCommand('check', { cluster: member, args: [...args, ...more] });
    expect(await fromMember('-o', 'json')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('broken'),
    });
    expect(await fromMember('remote')).toMatchObject({ code: 0 });
  });

  test.skipIf(!HAS_UPSTREAM).each(['kubegems main', 'kubegems v1.24.6'] as const)(
    `works on the CRDs of %s${UPSTREAM_NOTE}`,
    async (set) => {
      await cluster.installCrds(set);
      const { code, stdout } = await check('edge', '-o', 'json');
      expect(JSON.parse(stdout)[0].differences).toHaveLength(6);
      expect(code).toBe(1);
    },
  );
});
