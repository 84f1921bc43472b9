import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import { type Document, isScalar, parseDocument, visit } from 'yaml';
import { codeOf, ConfigError } from '../runtime/errors.js';
import { KubeConfig } from './client-node.js';
import type { Destination } from './http/dial.js';
import { parseProxy, proxyFromEnv } from './http/proxy.js';
import { type ClusterEntry, readEntries, type UserEntry } from './kubeconfig-fields.js';

/** What one context of a kubeconfig says. Its paths are absolute. */
export interface Kubeconfig {
  destination: Destination;
  cluster: ClusterEntry;
  user: UserEntry;
  warnings: string[];
  /** Writes fields of the user's `auth-provider.config` to the file that holds the user, if there is one. */
  saveProviderConfig?: (fields: Record<string, string>) => void;
}

/** Reads the kubeconfig afresh on each call, and always for the same context. */
export type KubeconfigSource = () => Kubeconfig;

export interface KubeconfigLocation {
  /** Files, separated as in KUBECONFIG. */
  files?: string;
  context?: string;
  inCluster: boolean;
  defaultFile: string;
}

/** One item of `clusters`, `users` or `contexts`, with where it came from. */
interface Entry {
  name: string;
  fields: Record<string, unknown>;
  file: string | undefined;
}

type Section = 'cluster' | 'user' | 'context';
type Contents = Record<Section, Entry[]> & { current: string };

const PROGRAM_KEYS = ['exec', 'auth-provider'];
const USER_FILE_KEYS = ['tokenFile', 'token-file', 'client-certificate', 'client-key'] as const;
const FILE_KEYS = [...USER_FILE_KEYS, 'certificate-authority'];

/** The named files, else the pod's service account, else the usual file. */
export function localKubeconfig({
  files,
  context,
  inCluster,
  defaultFile,
}: KubeconfigLocation): KubeconfigSource {
  if (!files && inCluster) return serviceAccountKubeconfig;
  const paths = (files || defaultFile).split(delimiter).filter(Boolean);
  const label = `the kubeconfig ${paths.join(delimiter)}`;
  const contents = mergeFiles(paths, label);
  const pinned = contextName(contents, context, label);
  select(contents, pinned, label);
  return () => select(mergeFiles(paths, label), pinned, label);
}

/** A kubeconfig that somebody else wrote must not run our programs or read our files. */
export function foreignKubeconfig(bytes: Buffer, allowUnsafe: boolean): KubeconfigSource {
  const label = 'the kubeconfig';
  const contents = parseContents(bytes, label, undefined);
  if (!allowUnsafe) [...contents.cluster, ...contents.user].forEach(refuseUnsafe);
  const kubeconfig = select(contents, contextName(contents, undefined, label), label);
  refuseMalformedCertificates(kubeconfig.user);
  return () => kubeconfig;
}

/** A pod reaches its own cluster directly, whatever proxy variables were put into it. */
function serviceAccountKubeconfig(): Kubeconfig {
  const config = new KubeConfig();
  config.loadFromCluster();
  const { server = '', caFile } = config.getCurrentCluster() ?? {};
  const provider = config.getCurrentUser()?.authProvider as { config: { tokenFile: string } };
  return {
    destination: { server: new URL(server), proxy: undefined },
    cluster: { server, 'certificate-authority': caFile },
    user: { tokenFile: provider.config.tokenFile },
    warnings: [],
  };
}

/** As kubectl does: missing files in a list are passed over, and the first to name a thing wins. */
function mergeFiles(paths: string[], label: string): Contents {
  const parts = paths.filter((path) => existsSync(path)).map(readFile);
  if (parts.length === 0)
    throw new ConfigError(`${label} does not exist; set KUBECONFIG to your cluster's file`);
  const all = (section: Section): Entry[] => parts.flatMap((part) => part[section]);
  const current = parts.find((part) => part.current)?.current ?? '';
  return { cluster: all('cluster'), user: all('user'), context: all('context'), current };
}

function readFile(path: string): Contents {
  const label = `the kubeconfig ${path}`;
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new ConfigError(
      `cannot read ${label} (${codeOf(error)}); set KUBECONFIG to a file that you may read`,
    );
  }
  return parseContents(bytes, label, resolve(path));
}

function parseYaml(bytes: Buffer): Document {
  // Windows PowerShell redirects output as UTF-16.
  const encoding = { 0xff: 'utf-16le', 0xfe: 'utf-16be' }[bytes[0] ?? 0];
  // YAML counts a lone CR as a line break, but the parser does not.
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
  // As kubectl does: the last of two equal keys wins, and only the first document counts.
  return parseDocument(text, {
    logLevel: 'error',
    merge: true,
    uniqueKeys: false,
  });
}

/** YAML reads an unquoted 012345 or 1.10 as a number, and a token or a plugin's argument would lose digits. */
function keepSpelling(yaml: Document): void {
  visit(yaml, {
    // An extension is free-form data for a plugin, in which a number must stay a number.
    Pair: (_, { key }) => (isScalar(key) && key.value === 'extension' ? visit.SKIP : undefined),
    Scalar(_, scalar) {
      if (typeof scalar.value === 'number' || typeof scalar.value === 'boolean') scalar.value = scalar.source;
    },
  });
}

/** No error quotes the parser, since it quotes the file, credentials and all. */
function parseContents(bytes: Buffer, label: string, file: string | undefined): Contents {
  const broken = (cause: string): ConfigError =>
    new ConfigError(`${label} is broken: ${cause}; check it with "kubectl config view"`);
  const yaml = parseYaml(bytes);
  const mistake = yaml.errors.find(({ code }) => code !== 'MULTIPLE_DOCS');
  if (mistake) throw broken(`bad YAML at line ${mistake.linePos?.[0].line}`);
  keepSpelling(yaml);
  let root: Record<string, unknown>;
  try {
    root = (yaml.toJS() ?? {}) as typeof root;
  } catch {
    throw broken('a value needs quotes');
  }
  if (typeof root !== 'object' || Array.isArray(root)) throw broken('it is not a YAML mapping');
  if ((root.kind || 'Config') !== 'Config') throw broken('its "kind" is not Config');
  if ((root.apiVersion || 'v1') !== 'v1') throw broken('its "apiVersion" is not v1');
  const entries = (section: Section): Entry[] => {
    const items = root[`${section}s`] ?? [];
    if (!Array.isArray(items)) throw broken(`"${section}s" has the wrong type`);
    return (items as (Record<string, Entry['fields'] | null> | null)[]).map((item) => ({
      name: nameIn(item?.name),
      fields: item?.[section] ?? {},
      file,
    }));
  };
  const current = nameIn(root['current-context']);
  return { cluster: entries('cluster'), user: entries('user'), context: entries('context'), current };
}

function nameIn(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

function contextName({ context, current }: Contents, wanted: string | undefined, label: string): string {
  const name = wanted || current || (context.length === 1 && context[0]?.name);
  if (name) return name;
  throw new ConfigError(`${label} has no current-context; set one with "kubectl config use-context"`);
}

/** Checks only the entries that the context uses, so that an incomplete one elsewhere does no harm. */
function select(contents: Contents, name: string, label: string): Kubeconfig {
  const find = (section: Section, wanted: string): Entry | undefined =>
    contents[section].find((entry) => wanted && entry.name === wanted);
  const context = find('context', name)?.fields;
  if (!context) throw new ConfigError(`${label} has no context "${name}"; see "kubectl config get-contexts"`);
  const [clusterName, userName] = [nameIn(context.cluster), nameIn(context.user)];
  const [clusterEntry, userEntry] = [find('cluster', clusterName), find('user', userName)];
  if (!clusterEntry?.fields.server) {
    throw new ConfigError(
      `${label} has no cluster "${clusterName}" with a server; add it, or use another context`,
    );
  }
  if (userName && !userEntry)
    throw new ConfigError(`${label} has no user "${userName}"; add it, or use another context`);
  const { cluster, user, warnings } = readEntries(
    { cluster: clusterEntry.fields, user: userEntry?.fields },
    label,
  );
  if (!/^https?:\/\//i.test(cluster.server ?? '') || !URL.canParse(cluster.server ?? '')) {
    throw new ConfigError(
      `${label} gives cluster "${clusterName}" a server that is no URL; use https://HOST:PORT`,
    );
  }
  const absolute = (entry: Entry | undefined, path: string): string =>
    resolve(dirname(entry?.file ?? '/'), path);
  cluster['certificate-authority'] &&= absolute(clusterEntry, cluster['certificate-authority']);
  for (const key of USER_FILE_KEYS) user[key] &&= absolute(userEntry, user[key]);
  if (user.exec?.command?.includes('/')) user.exec.command = absolute(userEntry, user.exec.command);
  const file = userEntry?.file;
  return {
    destination: destinationOf(cluster, label),
    cluster,
    user,
    warnings,
    saveProviderConfig: file ? (fields) => saveProviderConfig(file, userName, fields) : undefined,
  };
}

function destinationOf(cluster: ClusterEntry, label: string): Destination {
  const server = new URL(cluster.server ?? '');
  const proxyUrl = cluster['proxy-url'];
  return {
    server,
    proxy: proxyUrl ? parseProxy(proxyUrl, `"proxy-url" in ${label}`) : proxyFromEnv(server, process.env),
    serverName: cluster['tls-server-name'] || undefined,
    insecure: cluster['insecure-skip-tls-verify'],
  };
}

function saveProviderConfig(file: string, user: string, fields: Record<string, string>): void {
  const bytes = readFileSync(file);
  const index = parseContents(bytes, file, file).user.findIndex(({ name }) => name === user);
  if (index < 0) return;
  const yaml = parseYaml(bytes);
  for (const [field, value] of Object.entries(fields)) {
    yaml.setIn(['users', index, 'user', 'auth-provider', 'config', field], value);
  }
  // In place, as kubectl does: the file may be a link or a mount, and keeps its owner and mode.
  writeFileSync(file, yaml.toString({ lineWidth: 0 }));
}

function refuseUnsafe({ fields }: Entry): void {
  const key = [...PROGRAM_KEYS, ...FILE_KEYS].find(
    (each) => fields[each] !== '' && (fields[each] ?? null) !== null,
  );
  if (!key) return;
  const danger = PROGRAM_KEYS.includes(key) ? 'run a program' : 'read a local file';
  throw new ConfigError(
    `the kubeconfig would ${danger} ("${key}"); embed a token or certificate, or pass --allow-unsafe-kubeconfigs`,
  );
}

function refuseMalformedCertificates(user: UserEntry): void {
  const [cert, key] = [user['client-certificate-data'], user['client-key-data']].map((data) =>
    data ? Buffer.from(data, 'base64') : undefined,
  );
  try {
    createSecureContext({ cert, key });
  } catch {
    throw new ConfigError(
      "the kubeconfig's client certificate and key are no matching PEM pair; embed them again",
    );
  }
}
