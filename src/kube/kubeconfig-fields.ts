import { ConfigError } from '../runtime/errors.js';

/** A list is written as `[item]`, and a map with free keys as `{ '*': value }`. */
type Shape = 'text' | 'switch' | 'any' | readonly [Shape] | { readonly [field: string]: Shape };

type Read<S> = S extends 'text'
  ? string
  : S extends 'switch'
    ? boolean
    : S extends 'any'
      ? unknown
      : S extends readonly [infer Item]
        ? Read<Item>[]
        : S extends { '*': infer Value }
          ? Record<string, Read<Value> | undefined>
          : { -readonly [Field in keyof S]?: Read<S[Field]> };

const CLUSTER = {
  server: 'text',
  'tls-server-name': 'text',
  'insecure-skip-tls-verify': 'switch',
  'certificate-authority': 'text',
  'certificate-authority-data': 'text',
  'proxy-url': 'text',
  'disable-compression': 'switch',
  extensions: [{ name: 'text', extension: 'any' }],
} as const;

const USER = {
  'client-certificate': 'text',
  'client-certificate-data': 'text',
  'client-key': 'text',
  'client-key-data': 'text',
  token: 'text',
  tokenFile: 'text',
  // How @kubernetes/client-node spells tokenFile.
  'token-file': 'text',
  as: 'text',
  'as-uid': 'text',
  'as-groups': ['text'],
  'as-user-extra': { '*': ['text'] },
  username: 'text',
  password: 'text',
  'auth-provider': { name: 'text', config: { '*': 'any' } },
  exec: {
    command: 'text',
    args: ['text'],
    env: [{ name: 'text', value: 'text' }],
    apiVersion: 'text',
    installHint: 'text',
    provideClusterInfo: 'switch',
    interactiveMode: 'text',
  },
} as const;

export type ClusterEntry = Read<typeof CLUSTER>;
export type UserEntry = Read<typeof USER>;
export type ExecEntry = NonNullable<UserEntry['exec']>;

const PROVIDERS = ['oidc', 'gcp', 'azure'];
const INTERACTIVE_MODES = ['Never', 'IfAvailable', 'Always'];

/** kubectl refuses these pairs, or ignores the second. The first is used, and the second is named in a warning. */
const OVERRIDES = [
  ['insecure-skip-tls-verify', 'certificate-authority'],
  ['insecure-skip-tls-verify', 'certificate-authority-data'],
  ['certificate-authority', 'certificate-authority-data'],
  ['client-certificate', 'client-certificate-data'],
  ['client-key', 'client-key-data'],
  ['token', 'username'],
  ['tokenFile', 'username'],
  ['exec', 'auth-provider'],
] as const;

/** Checks the entries that a context uses. No message quotes a value, since it may be a secret. */
export function readEntries(
  raw: { cluster: unknown; user: unknown },
  label: string,
): { cluster: ClusterEntry; user: UserEntry; warnings: string[] } {
  const refusal = (text: string): ConfigError => new ConfigError(`${label} ${text}`);
  const cluster = read(raw.cluster, CLUSTER, 'cluster', refusal) as ClusterEntry;
  const user = read(raw.user ?? {}, USER, 'user', refusal) as UserEntry;
  user.tokenFile ||= user['token-file'];
  const { exec, 'auth-provider': provider } = user;
  // These two forms are @kubernetes/client-node's own.
  if (!exec && provider?.config?.exec)
    user.exec = read(provider.config.exec, USER.exec, 'exec', refusal) as ExecEntry;
  if (typeof provider?.config?.tokenFile === 'string') user.tokenFile ||= provider.config.tokenFile;
  if (provider?.config?.exec ?? provider?.config?.tokenFile) user['auth-provider'] = undefined;
  const mistake = mistakeIn(user);
  if (mistake) throw refusal(mistake);
  const all = { ...cluster, ...user };
  const warnings = OVERRIDES.filter(([first, second]) => all[first] && all[second]).map(
    ([first, second]) =>
      `${label} has both "${first}" and "${second}"; "${second}" is ignored, so remove one`,
  );
  return { cluster, user, warnings };
}

function mistakeIn(user: UserEntry): string | undefined {
  const { exec, 'auth-provider': provider } = user;
  const impersonation = (['as-uid', 'as-groups', 'as-user-extra'] as const).find(
    (field) => Object.keys(user[field] ?? {}).length > 0,
  );
  if (impersonation && !user.as) return `has "${impersonation}" without "as"; name the user to act as`;
  if (
    (user['client-certificate'] || user['client-certificate-data']) &&
    !user['client-key'] &&
    !user['client-key-data']
  ) {
    return 'has a "client-certificate" without a "client-key"; add the key';
  }
  if (provider && !PROVIDERS.includes(provider.name ?? '')) {
    return `has an "auth-provider" that is none of ${PROVIDERS.join(', ')}; use an exec plugin`;
  }
  if (exec && !exec.command) return 'has an "exec" with no "command"; name the plugin';
  if (exec?.env?.some(({ name }) => !name)) return 'has an entry in "exec.env" with no "name"; name it';
  if (exec?.interactiveMode && !INTERACTIVE_MODES.includes(exec.interactiveMode)) {
    return `has an unknown "exec.interactiveMode"; use ${INTERACTIVE_MODES.join(', ')}`;
  }
  return undefined;
}

/** As in kubectl, a null stands for an absent field, and fields that kubeconfig v1 does not have are left out. */
function read(value: unknown, shape: Shape, path: string, refusal: (text: string) => Error): unknown {
  const wrong = (wanted: string): Error => refusal(`has the wrong type for "${path}"; give ${wanted}`);
  if (shape === 'any') return value;
  const text = typeof value === 'string' ? value : undefined;
  if (shape === 'text') {
    if (text === undefined && value !== null) throw wrong('a string');
    return text ?? '';
  }
  if (shape === 'switch') {
    // kubectl reads YAML 1.1, in which these are all booleans.
    if (!/^(true|yes|y|on|false|no|n|off)$/i.test(text ?? '')) throw wrong('true or false');
    return /^(true|yes|y|on)$/i.test(text ?? '');
  }
  if (Array.isArray(shape)) {
    if (!Array.isArray(value)) throw wrong('a list');
    return value.map((item) => read(item, shape[0] as Shape, path, refusal));
  }
  if (typeof value !== 'object' || !value || Array.isArray(value)) throw wrong('a mapping');
  const fields = new Map(Object.entries<Shape>(shape));
  return Object.fromEntries(
    Object.entries(value).flatMap(([field, inner]) => {
      const innerShape = fields.get('*') ?? fields.get(field);
      return innerShape && inner !== null
        ? [[field, read(inner, innerShape, `${path}.${field}`, refusal)]]
        : [];
    }),
  );
}
