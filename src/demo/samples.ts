import type { KubeClient } from '../kube/client.js';
import { DEFINITIONS } from '../kube/schema-tracker.js';
import { onAbort, sleep } from '../runtime/lifecycle.js';
import { CRDS } from '../serve/crds.js';
import { KINDS, NAMESPACE } from './kinds.js';
import { installProxyRoles } from './proxy-roles.js';
import { ingressTo, startSampleApp } from './sample-app.js';
import { MISSING_TAG } from './stand-ins/pod-runner.js';

/** Where the nodePorts answer. */
export const HOST_IP = '127.0.0.1';

export const GATEWAYS = {
  shop: { tenant: 'retail', provider: 'traefik', replicas: 2 },
  checkout: { tenant: 'retail', provider: 'traefik' },
  legacy: { tenant: 'platform', provider: 'nginx-operator' },
  reports: { tenant: 'finance', provider: 'traefik', traefik: { image: `traefik:${MISSING_TAG}` } },
};

/** Each app's gateway. An app lives in the namespace of that gateway's tenant, and its host is NAME.example.com. */
const APPS: Record<string, keyof typeof GATEWAYS> = {
  storefront: 'shop',
  catalogue: 'shop',
  payments: 'checkout',
  wiki: 'legacy',
  ledger: 'reports',
};

/** Installs the gateway namespace, the proxies' roles and our CRDs, and waits until the CRDs are served. */
export async function prepareCluster(client: KubeClient, signal: AbortSignal): Promise<void> {
  await client.create(KINDS.namespaces, { metadata: { name: NAMESPACE } }, signal);
  await installProxyRoles(client, signal);
  for (const crd of CRDS) await client.create(DEFINITIONS, crd, signal);
  await eventually('the CRDs', signal, () =>
    Promise.all([client.list(KINDS.gateways, signal), client.list(KINDS.nginxControllers, signal)]),
  );
}

/** The apps run until `signal` aborts. */
export async function createSamples(client: KubeClient, signal: AbortSignal): Promise<void> {
  for (const name of new Set(Object.values(GATEWAYS).map(({ tenant }) => tenant)))
    await client.create(
      KINDS.namespaces,
      { metadata: { name, labels: { 'gems.kubegems.io/tenant': name } } },
      signal,
    );
  for (const [name, gateway] of Object.entries(APPS)) {
    const namespace = GATEWAYS[gateway].tenant;
    onAbort(signal, (await startSampleApp(client, { namespace, name }, signal)).stop);
    const spec = ingressTo(name, `${gateway}-${namespace}`, `${name}.example.com`);
    await client.create({ ...KINDS.ingresses, namespace }, { metadata: { name }, spec }, signal);
  }
  for (const [name, spec] of Object.entries(GATEWAYS))
    await client.create(KINDS.gateways, { metadata: { name }, spec }, signal);
}

/** Changes a Service's http port, as an operator or a person would. */
export async function changeHttpPort(
  client: KubeClient,
  name: string,
  change: object,
  signal: AbortSignal,
): Promise<void> {
  const service = await client.get(KINDS.services, name, signal);
  const ports = service?.spec?.ports?.map((port) => (port.name === 'http' ? { ...port, ...change } : port));
  if (service) await client.patch(KINDS.services, service, { spec: { ports } }, signal);
}

/** The first answer of `look` that is neither an error nor `undefined`. */
export async function eventually<T>(
  what: string,
  signal: AbortSignal,
  look: () => Promise<T | undefined>,
): Promise<T> {
  const deadline = performance.now() + 60_000;
  while (performance.now() < deadline) {
    const found = await look().catch(() => undefined);
    if (found !== undefined) return found;
    signal.throwIfAborted();
    await sleep(5, signal);
  }
  throw new Error(`the demo waited a minute for ${what}; run it with --log-level debug to see why`);
}
