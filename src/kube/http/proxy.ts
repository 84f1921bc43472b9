import { EventEmitter, once } from 'node:events';
import type { ClientRequest } from 'node:http';
import { BlockList, connect, isIP, type Socket } from 'node:net';
import { ConfigError, messageOf } from '../../runtime/errors.js';

interface Address {
  host: string;
  port: number;
}

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443 };
const SOCKS_PORT = 1080;
const NEVER_PROXIED = ['127.0.0.0/8', '::1'];

export function addressOf({ hostname, port, protocol }: URL): Address {
  return {
    host: hostname.replace(/^\[|\]$/g, ''),
    port: Number(port || (DEFAULT_PORTS[protocol] ?? SOCKS_PORT)),
  };
}

/** The error names `setting` and does not quote `text`, which may hold a password. */
export function parseProxy(text: string, setting: string): URL {
  const url = text.includes('://') ? text.trim() : `http://${text.trim()}`;
  if (/^(https?|socks(4a?|5h?)?):/i.test(url) && URL.canParse(url)) return new URL(url);
  throw new ConfigError(`${setting} is no proxy URL; use http://HOST:PORT, https://… or socks5://…`);
}

/** The proxy that kubectl would take from the environment. npm's libraries for this know no CIDR ranges. */
export function proxyFromEnv(server: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const name = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const address = addressOf(server);
  if (!read(name) || address.host === 'localhost') return undefined;
  const exceptions = [...NEVER_PROXIED, ...read('NO_PROXY').toLowerCase().split(',')];
  return exceptions.some((entry) => covers(entry.trim(), address)) ? undefined : parseProxy(read(name), name);
}

/** Whether one entry of NO_PROXY covers an address. */
function covers(entry: string, { host, port }: Address): boolean {
  if (entry === '*') return true;
  const [, name = entry, onlyPort] =
    /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (!name || (onlyPort && Number(onlyPort) !== port)) return false;
  const [network = '', bits] = name.split('/');
  const version = isIP(network);
  if (!version) {
    const domain = name.replace(/^\*\./, '.');
    return !isIP(host) && (domain.startsWith('.') ? host : `.${host}`).endsWith(domain.replace(/^\.?/, '.'));
  }
  const [family, allBits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (isIP(host) !== version || !/^\d+$/.test(bits ?? '0') || Number(bits) > allBits) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(bits ?? allBits), family);
  return range.check(host, family);
}

/** A connection to `to` through the proxy. The libraries are loaded here, since most processes need none. */
export async function tunnel(proxy: URL, to: Address, signal: AbortSignal): Promise<Socket> {
  try {
    return await (proxy.protocol.startsWith('socks') ? throughSocks : throughHttp)(proxy, to, signal);
  } catch (error) {
    throw new Error(`the proxy ${proxy.host} failed: ${messageOf(error)}`, { cause: error });
  }
}

async function throughHttp(proxy: URL, to: Address, signal: AbortSignal): Promise<Socket> {
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  let status = 0;
  // The library reports the proxy's answer as an event of the request, and needs nothing else of one.
  const request = new EventEmitter().on('proxyConnect', (answer: { statusCode: number }) => {
    status = answer.statusCode;
  });
  const agent = new HttpsProxyAgent(proxy, { signal });
  const socket = await agent.connect(request as ClientRequest, { ...to, secureEndpoint: false });
  if (status === 200) return socket;
  socket.destroy();
  throw new Error(`it answers ${status}${status === 407 ? '; check the user and password in its URL' : ''}`);
}

async function throughSocks(proxy: URL, destination: Address, signal: AbortSignal): Promise<Socket> {
  const { SocksClient } = await import('socks');
  const socket = connect({ ...addressOf(proxy), signal }).on('error', () => undefined);
  await once(socket, 'connect');
  await SocksClient.createConnection({
    command: 'connect',
    destination,
    existing_socket: socket,
    proxy: {
      ...addressOf(proxy),
      type: proxy.protocol.startsWith('socks4') ? 4 : 5,
      userId: decodeURIComponent(proxy.username),
      password: decodeURIComponent(proxy.password),
    },
  });
  return socket;
}
