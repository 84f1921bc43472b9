import type { Finding } from './finding.js';
import { accessRulesOf, type ParsedIngress, type Route, subjectOf, usesRegex } from './parsed-ingress.js';
import { needsPcre } from './values.js';

const NO_SERVICE = {
  problem: 'Traefik skips a backend that is not a Service.',
  advice: 'Name a Service, or remove the backend.',
};

/** A regular expression that runs to the end of the request's path, such as `/api(/|$)(.*)`. */
const MATCHES_TO_END = /(\.[*+][)?]*|\$)$/;

/** What Traefik does not honour in one Ingress's rules and default backend. */
export function routeFindings(ingress: ParsedIngress): Finding[] {
  const ofPaths = ingress.routes.flatMap((route) => {
    const verdict = judgePath(route, ingress);
    return verdict ? { protects: false, subject: subjectOf(route), ...verdict } : [];
  });
  const verdict = judgeDefaultBackend(ingress);
  return verdict ? [...ofPaths, { subject: 'spec.defaultBackend', ...verdict }] : ofPaths;
}

function judgePath(
  { path, pathType, backend }: Route,
  ingress: ParsedIngress,
): Omit<Finding, 'subject'> | Pick<Finding, 'problem' | 'advice'> | undefined {
  if (!backend) return NO_SERVICE;
  if (!usesRegex(ingress) || pathType === 'Exact') return undefined;
  if (needsPcre(path))
    return {
      protects: accessRulesOf(ingress).length > 0,
      problem: "Traefik drops the path: Go's regular expressions have no look-around or back reference.",
      advice: 'Write the path without them. A longer path of its own can take the requests that it excludes.',
    };
  const target = ingress.annotations.get('rewrite-target');
  if (!target || target === path || MATCHES_TO_END.test(path)) return undefined;
  // For a redirect from a path with no group, Traefik extends the match by itself.
  if (/^https?:/.test(target) && !path.includes('(')) return undefined;
  return {
    problem: 'With rewrite-target, nginx replaces the whole path, and Traefik only the part that matches.',
    advice: 'End the path with ".*", with pathType ImplementationSpecific. Both proxies then do the same.',
  };
}

function judgeDefaultBackend({ object, annotations }: ParsedIngress): Omit<Finding, 'subject'> | undefined {
  const { defaultBackend, rules = [] } = object.spec ?? {};
  if (!defaultBackend) return undefined;
  if (!defaultBackend.service) return { protects: false, ...NO_SERVICE };
  const advice = 'Replace it with a path "/" in a rule for each host.';
  const skipped = [
    'auth-type',
    ...(rules.length === 0 ? ['auth-tls-secret', 'backend-protocol'] : []),
  ].filter((name) => annotations.has(name));
  if (skipped.length > 0)
    return {
      protects: skipped.some((name) => name.startsWith('auth-')),
      problem: `Traefik serves the default backend without ${skipped.join(' and ')}.`,
      advice,
    };
  if (new Set(rules.map(({ host }) => host)).size < 2) return undefined;
  return { protects: false, problem: "Traefik serves it on only one of the Ingress's hosts.", advice };
}
