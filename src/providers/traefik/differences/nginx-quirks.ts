import { NGINX_PREFIX } from '../../../gateway/objects/ingress.js';
import { about, type Difference, type Finding } from './finding.js';
import {
  accessRulesOf,
  isOn,
  type ParsedIngress,
  type Route,
  subjectOf,
  usesRegex,
} from './parsed-ingress.js';

/** nginx never redirects requests under this path. */
const ACME_CHALLENGE = '/.well-known/acme-challenge';

/** What nginx does today although an Ingress does not ask for it. Clients may have come to rely on it. */
export function nginxQuirkDifferences(ingresses: ParsedIngress[]): Difference[] {
  const regexHosts = hostsOf(ingresses.filter(usesRegex));
  const tlsHosts = hostsOf(ingresses.filter(hasTls));
  return ingresses.flatMap((ingress) =>
    about('Ingress', ingress.object, [
      ...ingress.routes.flatMap((route) => looseMatch(route, regexHosts.has(route.host))),
      ...borrowedRedirect(ingress, tlsHosts),
      ...ignoredPassthrough(ingress),
    ]),
  );
}

function looseMatch(route: Route, regex: boolean): Finding[] {
  const found = (problem: string, advice: string): Finding[] => [
    { protects: false, subject: subjectOf(route), problem, advice },
  ];
  if (regex && route.pathType === 'Exact')
    return found(
      'On a host with use-regex or rewrite-target, nginx matches an Exact path as a regular expression. Traefik does not.',
      'Set pathType ImplementationSpecific, and end the path with "$" if it must match exactly.',
    );
  if (!regex && route.pathType === 'ImplementationSpecific' && !route.path.endsWith('/'))
    return found(
      'With pathType ImplementationSpecific, nginx matches /app for /apple too. Traefik matches whole segments.',
      'Set pathType Prefix, or add the annotation use-regex: "true" to go on matching both.',
    );
  return [];
}

function borrowedRedirect(ingress: ParsedIngress, tlsHosts: Set<string>): Finding[] {
  const decided =
    hasTls(ingress) ||
    isOn(ingress, 'canary') ||
    isOn(ingress, 'force-ssl-redirect') ||
    ingress.annotations.get('ssl-redirect')?.toLowerCase() === 'false';
  const borrows = ingress.routes.some(
    ({ host, path }) => tlsHosts.has(host) && !path.startsWith(ACME_CHALLENGE),
  );
  if (decided || !borrows) return [];
  return [
    {
      protects: true,
      subject: 'spec.tls',
      problem:
        'nginx redirects to HTTPS because another Ingress has TLS for the same host. Traefik serves plain HTTP.',
      advice: 'Give this Ingress the same spec.tls.',
    },
  ];
}

function ignoredPassthrough(ingress: ParsedIngress): Finding[] {
  // With an access rule, `annotationFindings` reports it as a lost protection.
  if (!isOn(ingress, 'ssl-passthrough') || accessRulesOf(ingress).length > 0) return [];
  return [
    {
      protects: false,
      subject: `${NGINX_PREFIX}ssl-passthrough`,
      problem:
        "The operator's nginx ignores it. Traefik passes TLS on to the backend, and answers HTTP with 404.",
      advice: 'Remove it, to keep ending TLS at the gateway.',
    },
  ];
}

function hasTls({ object }: ParsedIngress): boolean {
  return Boolean(object.spec?.tls?.length);
}

function hostsOf(ingresses: ParsedIngress[]): Set<string> {
  return new Set(ingresses.flatMap(({ routes }) => routes.map(({ host }) => host)));
}
