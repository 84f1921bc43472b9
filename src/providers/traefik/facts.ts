import { type Ingress, NGINX_PREFIX } from '../../gateway/objects/ingress.js';
import { classOfGateway, TENANT_LABEL } from '../../gateway/objects/names.js';
import type { TenantGateway } from '../../gateway/objects/types.js';
import type { CacheView, Index, Settings } from '../../gateway/provider.js';
import { type KubeObject, resourceName } from '../../kube/objects.js';
import { truncate } from '../../runtime/text.js';
import { blockerOf } from './blockers.js';
import { recordedRequirements } from './deployment-details.js';
import {
  type Difference,
  differencesOf,
  ingressDifferences,
  sharedHostAnnotations,
} from './differences/differences.js';
import { byUrgency } from './differences/finding.js';
import { MAX_NAMESPACES, namesMeeting, requirementsOf } from './namespaces.js';
import { type Findings, ROUTE_KINDS, type TraefikFacts, type TraefikObservation } from './objects.js';
import { ownBindings } from './own-objects.js';
import { stageOf } from './stage.js';

/** The key under which an index lists what may concern any tenant. No label value looks like it. */
const ANY = '*';
const FINDINGS_SHOWN = 3;
const TURNED_OFF =
  'Traefik gateways are turned off. Set the chart value traefik.enabled to true, or pass --traefik=true.';

const NAMESPACES_BY_TENANT: Index<KubeObject> = {
  kind: 'namespaces',
  keysOf: ({ metadata }) => [metadata.labels?.[TENANT_LABEL] ?? '', ANY],
};
export const INGRESSES_BY_CLASS: Index<Ingress> = { kind: 'ingresses', keysOf: classesOf };
const UNSUPPORTED_BY_CLASS: Index<Ingress> = {
  kind: 'ingresses',
  keysOf: (ingress) => (ingressDifferences(ingress).length > 0 ? classesOf(ingress) : []),
};
const CLIENT_CERTIFICATES_BY_CLASS: Index<Ingress> = {
  kind: 'ingresses',
  keysOf: (ingress) =>
    ingress.metadata.annotations?.[`${NGINX_PREFIX}auth-tls-secret`] ? classesOf(ingress) : [],
};
const INGRESSES_BY_HOST: Index<Ingress> = { kind: 'ingresses', keysOf: classAndHostsOf };

/** What the watcher knows, and a worker cannot read for one gateway: its namespaces, and its Ingresses' findings. */
export function factsOf(
  observation: TraefikObservation,
  cache: CacheView,
  settings: Settings,
): Partial<TraefikObservation['facts']> {
  const unavailable = whyUnavailable(cache, settings);
  if (unavailable) return { traefik: { unavailable, namespaces: [] } };
  const gatewayClasses = cache.whyUnlisted('gatewayClasses');
  const served = namespacesFor(observation, cache);
  const traefik: TraefikFacts = {
    ...served,
    ...findingsFor(observation, cache, new Set(served.namespaces)),
    gatewayClassesListed: !gatewayClasses,
  };
  if (observation.gateway.spec.traefik?.gatewayApi) {
    const missing = ROUTE_KINDS.filter((kind) => !cache.isServed(kind)).map(
      (kind) => `${resourceName(kind)} (${kind.apiVersion.split('/')[1]})`,
    );
    traefik.missingForRoutes =
      missing.length === 0 && gatewayClasses?.forbidden ? [gatewayClasses.message] : missing;
  }
  return { settings, traefik };
}

function whyUnavailable(cache: CacheView, { traefikImage }: Settings): TraefikFacts['unavailable'] {
  if (traefikImage === undefined) return { lasting: true, message: TURNED_OFF };
  const problems = ['namespaces', 'bindings', 'accounts', 'budgets'].flatMap(
    (kind) => cache.whyUnlisted(kind) ?? [],
  );
  const problem = problems.find(({ lasting }) => lasting) ?? problems[0];
  if (!problem) return undefined;
  const fix =
    'Set the chart value traefik.enabled to true, or in a member cluster apply examples/member-rbac/traefik.yaml.';
  return {
    lasting: problem.lasting,
    message: `We lack the rights for Traefik gateways (${problem.message}). ${fix}`,
  };
}

function namespacesFor(
  observation: TraefikObservation,
  cache: CacheView,
): Pick<TraefikFacts, 'namespaces' | 'leftOut'> {
  const { gateway, deployment } = observation;
  const bound = new Set(ownBindings(observation).map(({ metadata }) => metadata.namespace));
  const stage = stageOf(observation);
  if (stage !== 'on-nginx' && (stage !== 'traefik' || blockerOf(observation))) {
    // The pod template stays as it is. So do its namespaces, for as long as its own selector finds them.
    const requirements = recordedRequirements(deployment) ?? [];
    const selected = namesMeeting(requirements, cache.find(NAMESPACES_BY_TENANT, ANY));
    return { namespaces: selected.filter((name) => bound.has(name)) };
  }
  const tenant = gateway.spec.traefik?.namespaceSelector ? ANY : gateway.spec.tenant;
  const selected = namesMeeting(requirementsOf(gateway), cache.find(NAMESPACES_BY_TENANT, tenant));
  if (selected.length <= MAX_NAMESPACES) return { namespaces: selected };
  // A new namespace must not push out one that is served already.
  const ranked = [
    ...selected.filter((name) => bound.has(name)),
    ...selected.filter((name) => !bound.has(name)),
  ];
  return {
    namespaces: ranked.slice(0, MAX_NAMESPACES).sort(),
    leftOut: summarize(ranked.slice(MAX_NAMESPACES)),
  };
}

function findingsFor(
  observation: TraefikObservation,
  cache: CacheView,
  servedNamespaces: Set<string>,
): Pick<TraefikFacts, 'findings' | 'ingressesUnlisted'> {
  const { gateway, service } = observation;
  const className = classOfGateway(gateway);
  const unlisted = cache.whyUnlisted('ingresses');
  if (unlisted) return { ingressesUnlisted: { lasting: unlisted.lasting, message: unlisted.message } };
  const differences =
    stageOf(observation) === 'on-nginx'
      ? differencesOf({
          gateway,
          service,
          ingresses: cache.find(INGRESSES_BY_CLASS, className),
          servedNamespaces,
        })
      : unsupported(gateway, cache, servedNamespaces);
  return {
    findings: { count: differences.length, first: differences.slice(0, FINDINGS_SHOWN).map(describe) },
  };
}

/** This runs on every event of the gateway, so it goes by indexes and not through all its Ingresses. */
function unsupported(gateway: TenantGateway, cache: CacheView, servedNamespaces: Set<string>): Difference[] {
  const served = (index: Index<Ingress>, key = classOfGateway(gateway)): Ingress[] =>
    cache.find(index, key).filter(({ metadata }) => servedNamespaces.has(metadata.namespace ?? ''));
  const guardedHosts = served(CLIENT_CERTIFICATES_BY_CLASS).flatMap(classAndHostsOf);
  return [
    ...served(UNSUPPORTED_BY_CLASS).flatMap((each) => ingressDifferences(each, gateway.spec.traefik?.args)),
    ...sharedHostAnnotations(new Set(guardedHosts.flatMap((key) => served(INGRESSES_BY_HOST, key)))),
  ].sort(byUrgency);
}

function summarize(names: string[]): Findings {
  return { count: names.length, first: names.slice(0, FINDINGS_SHOWN) };
}

function describe({ kind, namespace, name, subject }: Difference): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name} (${truncate(subject, 120)})`;
}

function classesOf({ spec }: Ingress): string[] {
  return spec?.ingressClassName === undefined ? [] : [spec.ingressClassName];
}

function classAndHostsOf({ spec }: Ingress): string[] {
  return (spec?.rules ?? []).map(({ host = '' }) => `${spec?.ingressClassName} ${host}`);
}
