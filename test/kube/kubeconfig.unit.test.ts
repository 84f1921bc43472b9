import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { freePort } from '../../src/demo/free-port.js';
import { Credentials } from '../../src/kube/auth/credentials.js';
import { proxyFromEnv } from '../../src/kube/http/proxy.js';
import { foreignKubeconfig, localKubeconfig } from '../../src/kube/kubeconfig.js';
import { ConfigError } from '../../src/runtime/errors.js';
import { newScope } from '../../src/runtime/lifecycle.js';

const folder = mkdtempSync(join(tmpdir(), 'gateway-test-kubeconfig-'));
afterAll(() => rmSync(folder, { recursive: true }));
const server = `https://127.0.0.1:${await freePort()}`;

function write(name, content, mode = 0o600) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

function kubeconfig({ name = 'a', user = { token: 'hunter2' }, cluster = {}, ...rest }: any = {}) {
  return stringify({
    clusters: [{ name, cluster: { server, ...cluster } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
    users: [{ name, user }],
    ...rest,
  });
}

const load = (files: string[], context?) =>
  localKubeconfig({
    files: files.join(delimiter),
    context,
    inCluster: false,
    defaultFile: join(folder, 'usual'),
  });

async function tokenOf(source) {
  const { headers } = await new Credentials(source(), source).identity(newScope().signal);
  return headers.authorization?.replace('Bearer ', '');
}

describe('several files', () => {
  const first = write('first', kubeconfig({ user: { token: 'first' } }));
  const second = write('second', kubeconfig({ name: 'b', user: { token: 'second' } }));

  test('are merged: the first to name a thing wins, and missing or empty ones are passed over', async () => {
    const files = [join(folder, 'missing'), write('empty', ''), first, write('same', kubeconfig()), second];
    expect(await tokenOf(load(files))).toBe('first');
    expect(await tokenOf(load(files, 'b'))).toBe('second');
  });

  test('keep to the context that was current at the start', async () => {
    const source = load([write('switch', 'current-context: b'), first, second]);
    write('switch', 'current-context: a');
    expect(await tokenOf(source)).toBe('second');
  });

  test('give way to the usual file when KUBECONFIG is empty', async () => {
    write('usual', kubeconfig({ user: { token: 'usual' } }));
    expect(await tokenOf(load([]))).toBe('usual');
  });
});

describe('paths are relative to their kubeconfig', () => {
  test('for certificates', () => {
    const entries = {
      user: { 'client-certificate': 'cert', 'client-key': './key' },
      cluster: { 'certificate-authority': '../tls/ca' },
    };
    const { cluster, user } = load([write('tls/config', kubeconfig(entries))])();
    expect([cluster['certificate-authority'], user['client-certificate'], user['client-key']]).toEqual(
      ['ca', 'cert', 'key'].map((name) => join(folder, 'tls', name)),
    );
  });

  test('for a token file, which wins over a token and is read afresh', async () => {
    const source = load([write('sub/config', kubeconfig({ user: { token: 'stale', tokenFile: 'token' } }))]);
    for (const token of ['one', 'two']) {
      write('sub/token', token);
      expect(await tokenOf(source)).toBe(token);
    }
  });

  test('for a plugin', async () => {
    write('exec/plugin', `#!/bin/sh\necho '{"status":{"token":"made"}}'`, 0o700);
    const file = write('exec/config', kubeconfig({ user: { exec: { command: './plugin' } } }));
    expect(await tokenOf(load([file]))).toBe('made');
  });
});

test.each([
  ['a byte order mark', `\ufeff${kubeconfig()}`],
  ['CRLF', kubeconfig().replaceAll('\n', '\r\n')],
  ['CR', kubeconfig().replaceAll('\n', '\r')],
  ['UTF-16', Buffer.from(`\ufeff${kubeconfig()}`, 'utf16le')],
  ['document markers', `---\n${kubeconfig()}---\n`],
  ['a repeated key', `current-context: old\n${kubeconfig()}`],
  ['an empty user beside its own', `${kubeconfig()}  - name: empty\n    user:\n`],
  ['a half-made cluster beside its own', kubeconfig().replace('clusters:\n', 'clusters:\n  - name: half\n')],
  ['one context and no current one', kubeconfig({ 'current-context': '' })],
])('reads a file or a Secret with %s', async (_form, content) => {
  expect(await tokenOf(load([write('form', content)]))).toBe('hunter2');
  expect(await tokenOf(foreignKubeconfig(Buffer.from(content), false))).toBe('hunter2');
});

test.each(['012345678901', '1.10', '12e34', '0x1F', '12345678901234567890', 'True'])(
  'keeps an unquoted %s as it is written, but not in the data of an extension',
  (text) => {
    const user = { token: 'TEXT', exec: { command: 'true', args: ['TEXT'] } };
    const cluster = { extensions: [{ name: 'own', extension: { ratio: 'RATIO' } }] };
    const yaml = kubeconfig({ name: 'TEXT', user, cluster })
      .replaceAll('TEXT', text)
      .replace('RATIO', '1.10');
    expect(load([write('unquoted', yaml)], text)()).toMatchObject({
      user: { token: text, exec: { args: [text] } },
      cluster: { extensions: [{ extension: { ratio: 1.1 } }] },
    });
  },
);

test('speaks plain HTTP, as to "kubectl proxy", and sends no credentials over it', async () => {
  const file = write('plain', kubeconfig({ cluster: { server: server.replace('https', 'http') } }));
  expect(await tokenOf(load([file]))).toBeUndefined();
});

test.each([
  ['a token beside a plugin', { token: 'own', exec: { command: 'false' } }, 'own'],
  ['a token beside a token file that is missing', { token: 'own', tokenFile: 'none' }, 'own'],
  ['a user name and password', { username: 'me', password: 'pass' }, `Basic ${btoa('me:pass')}`],
  [
    "a cloud's stored token",
    { 'auth-provider': { name: 'azure', config: { 'access-token': 'own' } } },
    'own',
  ],
  [
    "a cloud's expired token and its command",
    {
      'auth-provider': {
        name: 'gcp',
        config: {
          'access-token': 'old',
          expiry: '2001-01-01T00:00:00Z',
          'cmd-path': 'echo',
          'cmd-args': `'{"a":{"b":"new"}}'`,
          'token-key': '{.a.b}',
        },
      },
    },
    'new',
  ],
])('logs in with %s', async (_case, user, expected) => {
  expect(await tokenOf(load([write('login', kubeconfig({ user }))]))).toBe(expected);
});

test.each([
  [
    'a missing plugin',
    { exec: { command: 'no-such-plugin', installHint: 'brew it' } },
    /not installed \(brew it\)/,
  ],
  [
    'a plugin that fails',
    { exec: { command: 'sh', args: ['-c', 'echo log in >&2; exit 3'] } },
    /exit code 3: log in/,
  ],
  ['a plugin that prints a bare token', { exec: { command: 'echo', args: ['hunter2'] } }, /gave no JSON/],
  ['a plugin that gives nothing', { exec: { command: 'echo', args: ['{}'] } }, /neither a token/],
  ['a plugin that never stops printing', { exec: { command: 'yes' } }, /over 1 MiB/],
  [
    'a plugin that needs a terminal',
    { exec: { command: 'true', interactiveMode: 'Always' } },
    /interactiveMode/,
  ],
  ['a line break in a token', { token: 'hunter2\nx' }, /"token"/],
  ['a line break in a group', { as: 'me', 'as-groups': ['a\nb'] }, /"as-groups"/],
  [
    'an expired OIDC token alone',
    { 'auth-provider': { name: 'oidc', config: { 'id-token': 'hunter2' } } },
    /no "refresh-token"/,
  ],
])('explains %s when it logs in, and quotes no secret', async (_case, user, cause) => {
  const { message } = await tokenOf(load([write('failing', kubeconfig({ user }))])).catch((error) => error);
  expect(message).toMatch(cause);
  expect(message).not.toContain('hunter2');
});

test('names a field that another overrides', () => {
  const cluster = { 'insecure-skip-tls-verify': 'yes', 'certificate-authority-data': btoa('ca') };
  const { warnings, destination } = load([write('both', kubeconfig({ cluster }))])();
  expect([destination.insecure, warnings]).toEqual([
    true,
    [expect.stringMatching(/"certificate-authority-data" is ignored/)],
  ]);
});

test.each([
  ['https://api.example.com', '', true],
  ['http://api.example.com', '', false],
  ['https://localhost', '', false],
  ['https://127.0.0.2', '', false],
  ['https://[::1]', '', false],
  ['https://api.example.com', '*', false],
  ['https://api.example.com', 'other, EXAMPLE.com', false],
  ['https://example.com', 'example.com', false],
  ['https://badexample.com', 'example.com', true],
  ['https://api.example.com', '.example.com', false],
  ['https://api.example.com', '*.example.com', false],
  ['https://example.com', '.example.com', true],
  ['https://example.com', 'example.com:443', false],
  ['https://example.com:6443', 'example.com:443', true],
  ['https://192.0.2.7', '192.0.2.7', false],
  ['https://192.0.2.7', '192.0.2.0/24', false],
  ['https://192.0.2.7', '192.0.2.128/25,2.7,192.0.2.0/99,192.0.2.0/,,', true],
  ['https://[2001:db8::1]', '2001:db8::/32', false],
  ['https://[2001:db8::1]', '2001:db8:0::1', false],
  ['https://[2001:db8::1]:6443', '[2001:db8::1]:6443', false],
])('HTTPS_PROXY counts for %s with NO_PROXY="%s": %s', (url, exceptions, proxied) => {
  for (const env of [
    { HTTPS_PROXY: 'proxy:3128', NO_PROXY: exceptions },
    { https_proxy: 'http://proxy:3128', no_proxy: exceptions },
  ]) {
    expect(proxyFromEnv(new URL(url), env)?.href).toBe(proxied ? 'http://proxy:3128/' : undefined);
  }
});

test.each([
  ['bad YAML', kubeconfig().replace('hunter2', '"hunter2'), /bad YAML at line \d+/],
  ['a token that reads as an alias', kubeconfig().replace('hunter2', '*hunter2'), /needs quotes/],
  ['a mapping for a list', kubeconfig({ users: { token: 'hunter2' } }), /wrong type/],
  ['a bare token', 'hunter2', /not a YAML mapping/],
  ['another kind of object', kubeconfig({ kind: 'Secret' }), /"kind"/],
  ['groups with no user to act as', kubeconfig({ user: { 'as-groups': ['a'] } }), /"as-groups" without "as"/],
  [
    'one group for a list',
    kubeconfig({ user: { as: 'me', 'as-groups': 'a' } }),
    /"user.as-groups"; give a list/,
  ],
  ['a certificate with no key', kubeconfig({ user: { 'client-certificate-data': 'aa' } }), /"client-key"/],
  [
    'a switch that is none',
    kubeconfig({ cluster: { 'insecure-skip-tls-verify': 'maybe' } }),
    /skip-tls-verify"; give true/,
  ],
  [
    'an unknown kind of proxy',
    kubeconfig({ cluster: { 'proxy-url': 'ftp://me:hunter2@proxy' } }),
    /"proxy-url"/,
  ],
  ['a missing context', kubeconfig({ 'current-context': 'b' }), /no context "b"/],
  ['a missing user', kubeconfig({ users: [] }), /no user "a"/],
  ['a missing server', kubeconfig({ cluster: { server: '' } }), /no cluster "a" with a server/],
  ['a server that is no URL', kubeconfig({ cluster: { server: 'me:hunter2@' } }), /no URL/],
])('explains %s, and quotes no secret', (_mistake, text, cause) => {
  for (const read of [() => load([write('bad', text)]), () => foreignKubeconfig(Buffer.from(text), false)]) {
    expect(read).toThrow(ConfigError);
    expect(read).toThrow(cause);
    expect(read).not.toThrow(/hunter2/);
  }
});

test.each([
  ['user', 'exec', { command: 'true' }],
  ['user', 'auth-provider', { name: 'gcp' }],
  ['user', 'tokenFile', join(folder, 'first')],
  ['user', 'token-file', join(folder, 'first')],
  ['user', 'client-certificate', join(folder, 'first')],
  ['user', 'client-key', join(folder, 'first')],
  ['cluster', 'certificate-authority', join(folder, 'first')],
])("refuses a member's %s with %s, unless that is allowed", (part, key, value) => {
  const partner = key === 'client-certificate' && { 'client-key': value };
  const bytes = Buffer.from(kubeconfig({ [part]: { [key]: value, ...partner } }));
  expect(() => foreignKubeconfig(bytes, false)).toThrow(`("${key}")`);
  expect(() => foreignKubeconfig(bytes, true)).not.toThrow();
});
