import equal from 'fast-deep-equal';
import { nameOf, versionsOf } from '../../gateway/events.js';
import type { Ingress } from '../../gateway/objects/ingress.js';
import { classOfGateway, GATEWAY_LABEL, TENANT_LABEL } from '../../gateway/objects/names.js';
import type { Deployment, TenantGateway } from '../../gateway/objects/types.js';
import type { CacheView, EventHandler, Index } from '../../gateway/provider.js';
import type { Change } from '../../kube/informer.js';
import type { KubeObject } from '../../kube/objects.js';
import { recorded } from './deployment-details.js';
import { TRAEFIK } from './names.js';

/** The gateways that ask for Traefik, by `class NAME`, and by `tenant NAME` or, with a selector, `any tenant`. */
const GATEWAYS: Index<TenantGateway> = {
  kind: 'gateways',
  keysOf(gateway) {
    const { provider, tenant, traefik } = gateway.spec;
    if (provider !== TRAEFIK) return [];
    return [
      `class ${classOfGateway(gateway)}`,
      traefik?.namespaceSelector ? 'any tenant' : `tenant ${tenant}`,
    ];
  },
};
/** These two also find the gateways whose `spec.provider` is missing. */
const DEPLOYMENTS_BY_CLASS: Index<Deployment> = {
  kind: 'deployments',
  keysOf: (deployment) => [recorded(deployment, 'ingressClass') ?? []].flat(),
};
const BINDINGS_BY_NAMESPACE: Index<KubeObject> = {
  kind: 'bindings',
  keysOf: ({ metadata }) => [metadata.namespace ?? ''],
};

/** Events on objects that carry a gateway's labels reach it with no handler. These are for the rest. */
export const HANDLERS: Record<string, EventHandler> = {
  namespaces: { cause: 'namespace', concerns: gatewaysOfNamespace },
  ingresses: { cause: 'ingress', concerns: gatewaysOfIngress },
  deployments: {
    cause: 'deployment',
    classOf: (deployment: Deployment) => recorded(deployment, 'ingressClass'),
  },
  // Somebody else's, of the name that a gateway needs.
  accounts: {
    cause: 'object',
    concerns: (change) =>
      nameOf(change).startsWith(`${TRAEFIK}.`) ? [nameOf(change).slice(TRAEFIK.length + 1)] : [],
  },
  budgets: { cause: 'object', concerns: (change) => [nameOf(change)] },
};

function gatewaysOfNamespace(change: Change<KubeObject>, cache: CacheView): string[] {
  const keys = versionsOf(change).map(({ metadata }) => `tenant ${metadata.labels?.[TENANT_LABEL]}`);
  return [
    ...[...keys, 'any tenant'].flatMap((key) => namesOf(cache.find(GATEWAYS, key))),
    ...cache
      .find(BINDINGS_BY_NAMESPACE, nameOf(change))
      .flatMap(({ metadata }) => metadata.labels?.[GATEWAY_LABEL] ?? []),
  ];
}

function gatewaysOfIngress(change: Change<Ingress>, cache: CacheView): string[] {
  const { old, current } = change;
  // The proxy writes each Ingress's status, which is no news.
  if (
    old &&
    current &&
    equal(old.spec, current.spec) &&
    equal(old.metadata.annotations, current.metadata.annotations)
  )
    return [];
  return versionsOf(change).flatMap(({ spec }) => {
    const className = spec?.ingressClassName ?? '';
    return namesOf([
      ...cache.find(GATEWAYS, `class ${className}`),
      ...cache.find(DEPLOYMENTS_BY_CLASS, className),
    ]);
  });
}

function namesOf(objects: KubeObject[]): string[] {
  return objects.map(({ metadata }) => metadata.name);
}
