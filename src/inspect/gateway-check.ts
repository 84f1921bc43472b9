import { classOfGateway, PROVIDER_LABEL } from '../gateway/objects/names.js';
import type { TenantGateway } from '../gateway/objects/types.js';
import { ifOurs } from '../gateway/ownership.js';
import { existing } from '../providers/existing/provider.js';
import { nginxOperator } from '../providers/nginx-operator/provider.js';
import { type Difference, differencesOf } from '../providers/traefik/differences/differences.js';
import { INGRESSES_BY_CLASS } from '../providers/traefik/facts.js';
import { TRAEFIK } from '../providers/traefik/names.js';
import { MAX_NAMESPACES, servedNamespaces } from '../providers/traefik/namespaces.js';
import type { TraefikObservation } from '../providers/traefik/objects.js';
import type { ClusterCache } from '../watcher/cluster-cache.js';
import type { ListedCluster } from './summary.js';

/** What `check` and the gateway's page say about a move to Traefik. */
export interface GatewayCheck {
  cluster: string;
  name: string;
  /** The one that the spec asks for. */
  provider: string;
  /** Whether the Deployment is Traefik's already. Then only what Traefik does not honour is listed. */
  moved: boolean;
  /** `spec.traefik.acceptDifferences`. */
  accepted: boolean;
  differences: Difference[];
  /** Why the gateway could not be checked. An empty list then proves nothing. */
  problem?: string;
}

export function checkGateway({ name: cluster, cache }: ListedCluster, gateway: TenantGateway): GatewayCheck {
  const { metadata, spec } = gateway;
  const { name } = metadata;
  const moved = ifOurs(cache.informers.deployments.get(name))?.metadata.labels?.[PROVIDER_LABEL] === TRAEFIK;
  const provider = spec.provider || (moved ? TRAEFIK : nginxOperator.name);
  const accepted = spec.traefik?.acceptDifferences ?? false;
  const check = { cluster, name, provider, moved, accepted, differences: [] };
  if (provider === existing.name) return check;
  const problem = whyUnchecked(cache);
  if (problem) return { ...check, problem };
  const differences = differencesOf({
    gateway,
    service: ifOurs(cache.informers.services.get(name)),
    ingresses: cache.objects.find(INGRESSES_BY_CLASS, classOfGateway(gateway)),
    servedNamespaces: new Set(namespacesOf(gateway, cache)),
    moved,
  });
  return { ...check, differences };
}

/** Past the limit, the provider prefers the namespaces that it serves already. */
function namespacesOf(gateway: TenantGateway, cache: ClusterCache): string[] {
  const observation: TraefikObservation | undefined = cache.observe(gateway.metadata.name);
  const facts = observation?.facts.traefik;
  if (facts?.leftOut) return facts.namespaces;
  const selected = servedNamespaces(gateway, cache.providerInformers.namespaces?.values() ?? []);
  return selected.slice(0, MAX_NAMESPACES);
}

function whyUnchecked({
  informers: { ingresses },
  providerInformers: { namespaces },
}: ClusterCache): string | undefined {
  if (!namespaces) return 'this installation does not watch namespaces; run "gateway-reconciler check"';
  const unlisted = [ingresses, namespaces].find(({ synced }) => !synced);
  return (
    unlisted &&
    (unlisted.problem.message ??
      `cannot list ${unlisted.collection.plural}; the check needs the right to list them in the whole cluster`)
  );
}
