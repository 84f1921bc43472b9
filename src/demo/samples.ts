import { CRDS } from '../serve/crds.js';
import { collectionsIn } from '../gateway/objects/collections.js';
import type { KubeClient } from '../kube/client.js';
import { DEFINITIONS } from '../kube/schema-tracker.js';
import { controllersIn } from '../providers/nginx-operator/objects.js';
import { sleep } from '../runtime/lifecycle.js';
import { MISSING_TAG } from './stand-ins/pod-runner.js';

export const NAMESPACE = 'kubegems-gateway';
export const KINDS = { ...collectionsIn(NAMESPACE), controllers: controllersIn(NAMESPACE) };

export const GATEWAYS = {
  shop: { tenant: 'retail', replicas: 2, service: { ports: [{ name: 'http', port: 80, nodePort: 30080 }] } },
  checkout: { tenant: 'retail' },
  canary: { tenant: 'platform' },
  reports: { tenant: 'finance', image: { repository: 'ingress-nginx/controller', tag: MISSING_TAG } },
};

const INGRESSES = {
  storefront: 'shop-retail',
  catalogue: 'shop-retail',
  payments: 'checkout-retail',
  ledger: 'reports-finance',
};

/** Installs the namespace and our CRDs, and waits until they are served. */
export async function prepareCluster(client: KubeClient, signal: AbortSignal): Promise<void> {
  await client.create(
    { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces' },
    { metadata: { name: NAMESPACE } },
    signal,
  );
  for (const crd of CRDS) await client.create(DEFINITIONS, crd, signal);
  await eventually('the CRDs', signal, () =>
    Promise.all([client.list(KINDS.gateways, signal), client.list(KINDS.controllers, signal)]),
  );
}

export async function createSamples(client: KubeClient, signal: AbortSignal): Promise<void> {
  for (const [name, spec] of Object.entries(GATEWAYS))
    await client.create(KINDS.gateways, { metadata: { name }, spec }, signal);
  for (const [name, ingressClassName] of Object.entries(INGRESSES)) {
    const spec = { ingressClassName, rules: [{ host: `${name}.example.com` }] };
    await client.create({ ...KINDS.ingresses, namespace: 'default' }, { metadata: { name }, spec }, signal);
  }
}

/** Changes a Service's http port, as an operator or a person would. */
export async function changeHttpPort(
  client: KubeClient,
  name: string,
  change: object,
  signal: AbortSignal,
): Promise<void> {
  const service = await client.get(KINDS.services, name, signal);
  const ports = service?.spec.ports?.map((port) => (port.name === 'http' ? { ...port, ...change } : port));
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
