import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { KubeClient } from '../../src/kube/client.js';
import { localKubeconfig } from '../../src/kube/kubeconfig.js';
import { startCluster } from '../support/cluster.js';
import { NAMESPACE } from '../support/objects.js';
import { ROOT } from '../support/programs.js';
import { NEVER, until } from '../support/wait.js';
import {
  CHART,
  documents,
  HAS_RELEASED_CHART,
  helm,
  must,
  RELEASE,
  RELEASED_NOTE,
  releasedChart,
  render,
  SYSTEM,
  systemKind,
} from './support/helm.js';

const RBAC = 'rbac.authorization.k8s.io';
const PROXY_ROLE = 'gateway-reconciler-proxy';
const KEPT = [PROXY_ROLE, `${PROXY_ROLE}-cluster`, `${PROXY_ROLE}-cluster:${NAMESPACE}`];
const MEMBER_FILES = ['status', 'full', 'traefik'].map((name) => `examples/member-rbac/${name}.yaml`);

const cluster = await startCluster({
  crds: 'none',
  flags: ['--enable-admission-plugins=OwnerReferencesPermissionEnforcement'],
});
afterAll(() => cluster.stop());
await cluster.create('namespace', { metadata: { name: SYSTEM } });

const deploy = (values = {}, ...flags) =>
  must(helm(['upgrade', '--install', RELEASE, CHART, ...flags], { cluster, values }));
const variablesOf = (deployment) =>
  Object.fromEntries(deployment.spec.template.spec.containers[0].env.map(({ name, value }) => [name, value]));

async function keptNames() {
  const all = [...(await cluster.list('clusterRole')), ...(await cluster.list('clusterRoleBinding'))];
  return all.map(({ metadata }) => metadata.name).filter((name) => name.startsWith(PROXY_ROLE));
}

/** Each right that the roles among `objects` hold, as "verb resource.group[:name]@namespace". */
function rightsIn(objects) {
  return objects.flatMap(({ rules = [], metadata }) =>
    rules.flatMap(({ apiGroups: [group], resources, resourceNames = [], verbs }) =>
      resources.flatMap((resource) =>
        verbs.map(
          (verb) =>
            `${verb} ${[`${resource}.${group}`, ...resourceNames].join(':')}@${metadata.namespace ?? ''}`,
        ),
      ),
    ),
  );
}

describe('what the chart renders', async () => {
  const withTraefik = await render({ traefik: { image: 'registry.example.com/traefik:v3' } });
  const without = await render({ traefik: { enabled: false } });
  const ours = ({ all }) => rightsIn(all.filter(({ metadata }) => !metadata.name.startsWith(PROXY_ROLE)));
  const forTraefik = ours(withTraefik).filter((right) => !ours(without).includes(right));

  test.each(['watcher', 'worker'])('tells the %s whether Traefik is on, and its image', (component) => {
    expect(variablesOf(withTraefik.find('Deployment', component))).toMatchObject({
      GATEWAY_RECONCILER_TRAEFIK: 'true',
      GATEWAY_RECONCILER_TRAEFIK_IMAGE: 'registry.example.com/traefik:v3',
    });
    expect(variablesOf(without.find('Deployment', component)).GATEWAY_RECONCILER_TRAEFIK).toBe('false');
  });

  test('gives us no right to read Secrets', () => {
    expect(ours(withTraefik).filter((right) => /secrets|\*/.test(right))).toEqual([]);
  });

  test.each([
    [{ traefik: { enabled: false } }, /namespaces|rolebindings|clusterroles|serviceaccounts|gatewayclasses/],
    [{ mode: 'status' }, /namespaces|rolebindings|clusterroles|serviceaccounts|gatewayclasses/],
    [{ dryRun: true }, /^(?!get|list|watch)/],
  ])('with %j grants nothing that matches %s, and has no proxy role', async (values, unwanted) => {
    const { all } = await render(values);
    expect(rightsIn(all).filter((right) => unwanted.test(right))).toEqual([]);
    expect(all.filter(({ metadata }) => metadata.name.startsWith(PROXY_ROLE))).toEqual([]);
  });

  test.each([
    [['--kube-version=1.29.0'], false],
    [['--kube-version=1.30.0-eks'], true],
    [['--kube-version=1.34.0', '--api-versions=apps/v1/Deployment'], false],
  ])('with %j, whether it has admission policies is %s', async (flags, expected) => {
    expect((await render({}, ...flags)).ofKind('ValidatingAdmissionPolicy').length > 0).toBe(expected);
  });

  test("the member's example has the same rights and proxy roles", () => {
    const member = MEMBER_FILES.flatMap((file) => documents(readFileSync(join(ROOT, file), 'utf8')));
    expect(forTraefik).toContain(`bind clusterroles.${RBAC}:${PROXY_ROLE}@`);
    expect(ours({ all: member })).toEqual(expect.arrayContaining(forTraefik));
    const proxyObjects = (objects) =>
      KEPT.map((name) => ({ ...objects.find(({ metadata }) => metadata.name === name), metadata: name }));
    expect(proxyObjects(member)).toEqual(proxyObjects(withTraefik.all));
  });
});

describe('the roles of proxies', () => {
  test.skipIf(!HAS_RELEASED_CHART)(
    `come with an upgrade that reuses the values of 0.1.0, and outlive a rollback${RELEASED_NOTE}`,
    async () => {
      await must(helm(['install', RELEASE, await releasedChart(cluster.plane.folder)], { cluster }));
      await deploy({ monitoring: { grafanaDashboard: { enabled: true } } }, '--reuse-values');
      const upgraded = documents(await must(helm(['get', 'manifest', RELEASE], { cluster })));
      const fresh = await render({ monitoring: { grafanaDashboard: { enabled: true } } });
      const outline = (objects) =>
        objects
          .map((each) =>
            JSON.stringify([each.kind, each.metadata.name, each.spec?.template && variablesOf(each)]),
          )
          .sort();
      const installed = fresh.all.filter(
        ({ kind, metadata }) => kind !== 'Namespace' && !metadata.annotations?.['helm.sh/hook'],
      );
      expect(outline(upgraded)).toEqual(outline(installed));

      await must(helm(['rollback', RELEASE, '1'], { cluster }));
      expect(await keptNames()).toEqual(KEPT);
    },
  );

  test('outlive a change of mode, traefik.enabled=false and an uninstall', async () => {
    for (const values of [{}, { mode: 'status' }, {}, { traefik: { enabled: false } }, {}]) {
      await deploy(values, '--reset-values');
      expect(await keptNames()).toEqual(KEPT);
    }
    await must(helm(['uninstall', RELEASE, '--no-hooks'], { cluster }));
    expect(await keptNames()).toEqual(KEPT);
  });

  test('do not stand in the way of a release with another name', async () => {
    await must(helm(['install', 'other', CHART], { cluster }));
    await must(helm(['uninstall', 'other', '--no-hooks'], { cluster }));
    expect(await keptNames()).toEqual(KEPT);
  });
});

describe.each([
  ['worker', `${RELEASE}-worker`, SYSTEM, () => deploy()],
  [
    'member',
    'gateway-reconciler-member',
    NAMESPACE,
    () => must(cluster.kubectl(['apply', ...MEMBER_FILES.map((file) => `--filename=${file}`)])),
  ],
])('the account of a %s', (who, account, home, grant) => {
  const [served, unlabelled] = [`${who}-served`, `${who}-unlabelled`];
  const bindingsIn = (namespace) => systemKind(`${RBAC}/v1`, 'RoleBinding', namespace);
  const proxy = { kind: 'ServiceAccount', name: 'traefik.web', namespace: NAMESPACE };
  const binding = (name, subjects: any[] = [proxy], role = PROXY_ROLE) => ({
    metadata: { name },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
    subjects,
  });
  const label = (value) =>
    cluster.patch('namespace', served, { metadata: { labels: { 'gems.kubegems.io/tenant': value } } });
  let client: KubeClient;
  const bind = (namespace, object) => client.create(bindingsIn(namespace), object, NEVER);
  const change = (name, patch) => client.patch(bindingsIn(served), { metadata: { name } }, patch, NEVER);
  const unbind = (name) => client.delete(bindingsIn(served), { metadata: { name } } as any, NEVER);
  let attempt = 0;
  const untilRefused = (namespace) =>
    until('the refusal', () =>
      bind(namespace, binding(`attempt-${attempt++}`)).then(
        () => false,
        ({ message }) => message.includes('only in namespaces with the label gems.kubegems.io/tenant'),
      ),
    );

  beforeAll(async () => {
    await grant();
    for (const name of [served, unlabelled]) await cluster.create('namespace', { metadata: { name } });
    await label('acme');
    const file = cluster.writeFile(
      cluster.kubeconfigText({ user: { token: await cluster.tokenOf(account, home) } }),
    );
    client = new KubeClient(localKubeconfig({ inCluster: false, defaultFile: file }));
    await untilRefused(unlabelled);
    return () => client.close();
  });

  test("binds a proxy in a tenant's namespace, as a gateway's dependent", async () => {
    const owner = { apiVersion: 'gems.kubegems.io/v1beta1', kind: 'TenantGateway', name: 'web', uid: 'any' };
    const ownerReferences = [{ ...owner, controller: true, blockOwnerDeletion: true }];
    await bind(served, { ...binding('web'), metadata: { name: 'web', ownerReferences } });
    const mayList = async (namespace) => {
      const as = `--as=system:serviceaccount:${NAMESPACE}:traefik.web`;
      return (await cluster.kubectl(['auth', 'can-i', 'list', 'secrets', '-n', namespace, as])).code === 0;
    };
    await until('the right', () => mayList(served));
    expect(await mayList(NAMESPACE)).toBe(false);
  });

  test.each([
    [{ ...proxy, name: 'default' }],
    [{ ...proxy, namespace: SYSTEM }],
    [{ kind: 'ServiceAccount', name: 'traefik.web' }],
    [{ kind: 'User', name: 'traefik.web', namespace: NAMESPACE }],
    [{ kind: 'Group', name: 'system:authenticated' }],
  ])('may not bind %j, in a new binding or an old one', async (subject) => {
    const subjects = [proxy, subject];
    await expect(bind(served, binding('wrong', subjects))).rejects.toThrow(/only the service accounts/);
    await expect(change('web', { subjects })).rejects.toThrow(/only the service accounts/);
  });

  test('may not write a binding of another role, even one whose rights it holds', async () => {
    const other = binding('other', [proxy], 'system:discovery');
    await expect(bind(served, other)).rejects.toThrow(/only bindings of the ClusterRole/);
    await cluster.client.create(bindingsIn(served), other, NEVER);
    await expect(change('other', { subjects: [] })).rejects.toThrow(/only bindings of the ClusterRole/);
    await expect(unbind('other')).rejects.toThrow(/only bindings of the ClusterRole/);
  });

  test('where the label is gone, may annotate, empty and delete its binding, but not add to it', async () => {
    await label(null);
    await untilRefused(served);
    await change('web', { metadata: { annotations: { leaving: 'yes' }, ownerReferences: null } });
    const another = { ...proxy, name: 'traefik.another' };
    await expect(change('web', { subjects: [another] })).rejects.toThrow(/only in namespaces with the label/);
    await change('web', { subjects: null });
    await unbind('web');
    expect(await cluster.client.get(bindingsIn(served), 'web', NEVER)).toBeUndefined();
  });
});
