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

/** A route among those of all the gateway's Ingresses. */
interface Entry extends Route {
  ingress: ParsedIngress;
  /** Traefik tries the longest rule first. nginx goes by the host, then prefers an exact path. */
  priority: number;
}

type EntriesByHost = ReadonlyMap<string, Entry[]>;

/** Differences that show only when the Ingresses of one gateway are taken together. */
export function sharedHostDifferences(ingresses: ParsedIngress[]): Difference[] {
  const byHost = groupByHost(ingresses);
  const ofHosts = [...byHost.values()].flatMap((entries) => {
    const firstOfPath = new Map(entries.toReversed().map((entry) => [pathKey(entry), entry]));
    const regex = entries.some(({ ingress }) => usesRegex(ingress));
    const shared = entries.some(({ ingress }) => ingress !== entries[0]?.ingress);
    return entries.flatMap((entry, index) => {
      const first = entry.ingress !== entries[index - 1]?.ingress;
      const findings = [
        ...(regex ? [] : outranked(entry, byHost)),
        ...(shared ? duplicated(entry, firstOfPath.get(pathKey(entry))) : []),
        ...(shared && first ? clientCertificates(entry) : []),
      ];
      return about('Ingress', entry.ingress.object, findings);
    });
  });
  const ofCanaries = ingresses
    .filter((ingress) => isOn(ingress, 'canary'))
    .flatMap((canary) => about('Ingress', canary.object, strayCanary(canary, byHost)));
  return [...ofHosts, ...ofCanaries];
}

function pathKey({ path, pathType }: Route): string {
  return `${pathType === 'Exact'} ${path}`;
}

function duplicated(entry: Entry, first: Entry | undefined): Finding[] {
  if (!first || first.ingress === entry.ingress) return [];
  const { namespace, name } = first.ingress.object.metadata;
  return [
    {
      protects: [first, entry].some(({ ingress }) => accessRulesOf(ingress).length > 0),
      subject: subjectOf(entry),
      problem: `${namespace}/${name} has the same path. nginx takes the older Ingress, and Traefik either one.`,
      advice: 'Remove the path from the newer Ingress.',
    },
  ];
}

function strayCanary({ object, routes }: ParsedIngress, byHost: EntriesByHost): Finding[] {
  return routes.flatMap((route) => {
    const namespaces = (byHost.get(route.host) ?? [])
      .filter(({ path, pathType }) => path === route.path && pathType === route.pathType)
      .map(({ ingress }) => ingress.object.metadata.namespace);
    if (namespaces.length === 0 || namespaces.includes(object.metadata.namespace)) return [];
    return {
      protects: false,
      subject: subjectOf(route),
      problem: "Traefik sends no request to a canary that is outside its main Ingress's namespace.",
      advice: `Move the canary to ${namespaces[0]}.`,
    };
  });
}

function outranked(entry: Entry, byHost: EntriesByHost): Finding[] {
  const { host, pathType, ingress } = entry;
  const broaderHosts = [host.replace(/^[^.]+/, '*'), ''].filter((each) => each !== host);
  const rivals = [...(pathType === 'Exact' ? [host] : []), ...broaderHosts];
  const takesFrom = (rival: Entry): boolean =>
    rival.priority >= entry.priority &&
    (rival.ingress !== ingress || rival.backend !== entry.backend) &&
    (rival.host === host
      ? rival.pathType !== 'Exact' && covers(rival, entry.path)
      : covers(rival, entry.path) || covers(entry, rival.path));
  const rival = rivals.map((each) => byHost.get(each)?.find(takesFrom)).find(Boolean);
  if (!rival) return [];
  const { namespace, name } = rival.ingress.object.metadata;
  return [
    {
      protects: rival.ingress !== ingress && accessRulesOf(ingress).length > 0,
      subject: subjectOf(entry),
      problem: `Traefik prefers the longer rule, so the ${subjectOf(rival)} of ${namespace}/${name} takes requests from it.`,
      advice:
        rival.host === host ? 'Set pathType Prefix.' : 'Give that rule the exact hosts that it is meant for.',
    },
  ];
}

function clientCertificates({ host, ingress }: Entry): Finding[] {
  if (!ingress.annotations.has('auth-tls-secret')) return [];
  return [
    {
      protects: true,
      subject: `${NGINX_PREFIX}auth-tls-secret`,
      problem: `Another Ingress also serves ${host || 'every host'}, so Traefik asks for no client certificate there.`,
      advice: 'Put all paths of that host into one Ingress.',
    },
  ];
}

function covers({ path, pathType }: Route, requested: string): boolean {
  if (pathType === 'Exact') return path === requested;
  return `${requested}/`.startsWith(path.endsWith('/') ? path : `${path}/`);
}

/** Canaries are left out: they only share the requests of another Ingress's route. */
function groupByHost(ingresses: ParsedIngress[]): EntriesByHost {
  const byHost = new Map<string, Entry[]>();
  for (const ingress of ingresses.filter((each) => !isOn(each, 'canary')))
    for (const route of ingress.routes) {
      const entries = byHost.get(route.host) ?? [];
      entries.push({ ...route, ingress, priority: traefikRule(route).length });
      byHost.set(route.host, entries);
    }
  return byHost;
}

function traefikRule({ host, path, pathType }: Route): string {
  const onHost = host && `Host("${host}") && `;
  if (pathType === 'Exact') return `${onHost}Path("${path}")`;
  const prefix = path.replace(/\/$/, '');
  return onHost + (prefix ? `(Path("${prefix}") || PathPrefix("${prefix}/"))` : 'PathPrefix("/")');
}
