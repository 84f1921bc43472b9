import { type Ingress, NGINX_PREFIX } from '../../../gateway/objects/ingress.js';
import { truncate } from '../../../runtime/text.js';

/** One path of one rule. */
export interface Route {
  /** Empty for a rule that names no host. */
  host: string;
  path: string;
  pathType: string;
  /** The Service and its port. Absent for a resource backend. */
  backend: string | undefined;
}

export interface ParsedIngress {
  object: Ingress;
  /** By name, without nginx's prefix. */
  annotations: ReadonlyMap<string, string>;
  routes: Route[];
}

export function parseIngress(object: Ingress): ParsedIngress {
  const annotations = Object.entries(object.metadata.annotations ?? {})
    .filter(([key]) => key.startsWith(NGINX_PREFIX))
    .map(([key, value]) => [key.slice(NGINX_PREFIX.length), value] as const);
  const routes = (object.spec?.rules ?? []).flatMap(({ host = '', http }) =>
    (http?.paths ?? []).map(({ path, pathType = 'Prefix', backend: { service } }) => ({
      host,
      path: path || '/',
      pathType,
      backend: service && `${service.name}:${service.port?.name ?? service.port?.number}`,
    })),
  );
  return { object, annotations: new Map(annotations), routes };
}

export function isOn({ annotations }: ParsedIngress, name: string): boolean {
  return annotations.get(name)?.toLowerCase() === 'true';
}

/** Either annotation makes every path of the Ingress's hosts a regular expression, in both proxies. */
export function usesRegex(ingress: ParsedIngress): boolean {
  return isOn(ingress, 'use-regex') || Boolean(ingress.annotations.get('rewrite-target'));
}

/** The annotations with which the Ingress keeps clients out. */
export function accessRulesOf({ annotations }: ParsedIngress): string[] {
  const names = [
    'auth-type',
    'auth-url',
    'auth-tls-secret',
    'allowlist-source-range',
    'whitelist-source-range',
  ];
  return names.filter((name) => annotations.get(name));
}

export function subjectOf({ host, path }: Route): string {
  return `path ${host}${truncate(path, 100)}`;
}
