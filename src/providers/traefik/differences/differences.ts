import { type Ingress, NGINX_PREFIX } from '../../../gateway/objects/ingress.js';
import { GATEWAY_KIND, TENANT_LABEL } from '../../../gateway/objects/names.js';
import type { Service, TenantGateway } from '../../../gateway/objects/types.js';
import { truncate } from '../../../runtime/text.js';
import { MAX_NAMESPACES } from '../namespaces.js';
import { annotationFindings } from './annotations.js';
import { areInEffect } from './arguments.js';
import { about, byUrgency, type Difference, type Finding } from './finding.js';
import { sharedHostDifferences } from './matching.js';
import { nginxQuirkDifferences } from './nginx-quirks.js';
import { accessRulesOf, type ParsedIngress, parseIngress } from './parsed-ingress.js';
import { routeFindings } from './routes.js';
import { serviceDifferences } from './service.js';
import { forwardedAllowListFindings, settingFindings } from './settings.js';

export type { Difference };

interface Subject {
  gateway: TenantGateway;
  service: Service | undefined;
  /** Those of the gateway's class, in every namespace. */
  ingresses: Iterable<Ingress>;
  servedNamespaces: ReadonlySet<string>;
  /** Traefik serves the gateway already, so only what its Ingresses ask for matters. */
  moved?: boolean;
}

type Examined = ParsedIngress & { differences: Difference[] };

/** The cache replaces an object when it changes, so each version is examined once. */
const examined = new WeakMap<Ingress, Examined>();

/** What Traefik does not honour in one Ingress. `args` is the gateway's `spec.traefik.args`. */
export function ingressDifferences(ingress: Ingress, args: readonly string[] = []): Difference[] {
  return unsettled(examine(ingress).differences, args);
}

/** The annotations that Traefik drops because several of these Ingresses serve one host. */
export function sharedHostAnnotations(ingresses: Iterable<Ingress>): Difference[] {
  return sharedHostDifferences(Array.from(ingresses, examine)).filter(({ subject }) =>
    subject.startsWith(NGINX_PREFIX),
  );
}

/** All that would change if Traefik took the place of the gateway's nginx. Protections come first. */
export function differencesOf({
  gateway,
  service,
  ingresses,
  servedNamespaces,
  moved,
}: Subject): Difference[] {
  // Sorted, so that a finding that names a second Ingress always names the same one.
  const all = Array.from(ingresses, examine).sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const unserved = all.filter(({ object }) => !servedNamespaces.has(object.metadata.namespace ?? ''));
  const found = [
    ...all.flatMap(({ differences }) => differences),
    ...unserved.flatMap(({ object }) =>
      about('Ingress', object, [unservedFinding(object, gateway, servedNamespaces.size)]),
    ),
    ...sharedHostDifferences(all),
    ...(moved
      ? []
      : [
          ...nginxQuirkDifferences(all),
          ...settingDifferences(gateway, all),
          ...serviceDifferences(gateway, service),
        ]),
  ];
  return unsettled(found, gateway.spec.traefik?.args ?? []).sort(byUrgency);
}

function examine(ingress: Ingress): Examined {
  const known = examined.get(ingress);
  if (known) return known;
  const parsed = parseIngress(ingress);
  const findings = [...annotationFindings(parsed), ...routeFindings(parsed)];
  const result = { ...parsed, differences: about('Ingress', ingress, findings).sort(byUrgency) };
  examined.set(ingress, result);
  return result;
}

function keyOf({ object: { metadata } }: ParsedIngress): string {
  return `${metadata.namespace}/${metadata.name}`;
}

function unsettled(differences: Difference[], given: readonly string[]): Difference[] {
  return differences.filter(({ args }) => !args || !areInEffect(args, given));
}

function unservedFinding({ metadata }: Ingress, { spec }: TenantGateway, servedCount: number): Finding {
  return {
    protects: false,
    subject: `namespace ${metadata.namespace}`,
    problem: "Traefik serves only the gateway's own namespaces, so this Ingress answers 404.",
    advice:
      servedCount < MAX_NAMESPACES
        ? `Label the namespace ${TENANT_LABEL}=${truncate(spec.tenant ?? '', 63)}. If it is another tenant's, select it in spec.traefik.namespaceSelector.`
        : `The gateway is at its limit of ${MAX_NAMESPACES} namespaces. Give the Ingress the class of another gateway.`,
  };
}

function settingDifferences(gateway: TenantGateway, ingresses: ParsedIngress[]): Difference[] {
  const settings = gateway.spec.configMapData ?? {};
  const hasAllowList = ingresses.flatMap(accessRulesOf).some((name) => name.endsWith('-source-range'));
  const findings = [
    ...settingFindings(settings),
    ...(hasAllowList ? forwardedAllowListFindings(settings) : []),
  ];
  return about(GATEWAY_KIND, gateway, findings);
}
