import { unescape } from 'node:querystring';
import type { SecureContext } from 'node:tls';
import { ConfigError } from '../runtime/errors.js';

export interface Endpoint {
  host: string;
  port: number;
}

interface Access {
  tls: boolean;
  username?: string;
  password?: string;
  /** The authority to trust instead of the system's, and our client certificate. */
  secureContext?: () => SecureContext;
  db: number;
}

export type RedisAddress = Access &
  (
    | { layout: 'standalone'; endpoints: Endpoint[] }
    | { layout: 'cluster'; endpoints: Endpoint[] }
    | {
        layout: 'sentinel';
        endpoints: Endpoint[];
        master: string;
        sentinelUsername?: string;
        sentinelPassword?: string;
      }
    | { layout: 'socket'; path: string }
  );

// Not `new URL`: that takes no list of hosts, and people paste passwords with a bare @, / or #.
const REDIS_URL =
  /^(?:redis|valkey)(s?)(?:\+(sentinel|cluster))?:\/\/(?:(.*)@)?([^/?#]*)(?:\/([^?#]*))?([?#].*)?$/is;
const ENDPOINT = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;

export function parseRedisUrl(url: string): RedisAddress {
  const [matched, secure, suffix, userinfo, hosts = '', path = '', extra] = REDIS_URL.exec(url.trim()) ?? [];
  if (!matched)
    throw malformed('it must start with redis://, rediss://, redis+sentinel:// or redis+cluster://');
  if (extra) throw malformed('it takes no options after "?" or "#"');
  const layout = (suffix?.toLowerCase() ?? 'standalone') as 'standalone' | 'sentinel' | 'cluster';
  const endpoints = hosts
    .split(',')
    .map((host) => parseEndpoint(host.trim(), layout === 'sentinel' ? 26379 : 6379));
  if (layout === 'standalone' && endpoints.length > 1) {
    throw malformed('several hosts need redis+sentinel:// or redis+cluster://');
  }

  const segments = path.split('/').filter(Boolean);
  const master = layout === 'sentinel' ? segments.shift() : undefined;
  const db = segments.join('/') || '0';
  if (!/^\d+$/.test(db)) throw malformed('its database must be a number');
  if (layout === 'cluster' && Number(db) !== 0) throw malformed('Redis Cluster has only database 0');
  const access = { tls: Boolean(secure), db: Number(db), endpoints, ...parseUserinfo(userinfo) };
  if (layout !== 'sentinel') return { ...access, layout };
  if (!master) throw malformed("Sentinel needs the master's name after the hosts, as in /mymaster");
  return { ...access, layout, master: unescape(master) };
}

/** The server's address for messages, with no credentials. */
export function describeAddress(address: RedisAddress): string {
  return address.layout === 'socket'
    ? address.path
    : address.endpoints.map(({ host, port }) => `${host}:${port}`).join(',');
}

function parseEndpoint(text: string, defaultPort: number): Endpoint {
  const [, ipv6, name, port] = ENDPOINT.exec(text) ?? [];
  const endpoint = { host: ipv6 ?? name ?? '', port: Number(port ?? defaultPort) };
  if (!endpoint.host || endpoint.port < 1 || endpoint.port > 65535)
    throw malformed('its host or port is not valid');
  return endpoint;
}

/** A lone word before the @ is a password, as it is to redis-cli. */
function parseUserinfo(userinfo = ''): Pick<Access, 'username' | 'password'> {
  const colon = userinfo.indexOf(':');
  return {
    username: unescape(userinfo.slice(0, Math.max(colon, 0))) || undefined,
    password: unescape(userinfo.slice(colon + 1)) || undefined,
  };
}

/** Never quotes the URL, which may hold a password. */
function malformed(cause: string): ConfigError {
  return new ConfigError(
    `REDIS_URL is malformed: ${cause}; the usual form is redis://[USER]:PASSWORD@HOST:6379/0`,
  );
}
