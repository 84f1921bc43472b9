import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { freePort } from '../../src/demo/free-port.js';
import { foreignKubeconfig, localKubeconfig } from '../../src/kube/kubeconfig.js';
import { ConfigError } from '../../src/runtime/errors.js';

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

/** What a request would be sent with. */
async function optionsOf(source) {
  const options: any = {};
  await source().applyToHTTPSOptions(options);
  return options;
}

const tokenOf = async (source) => (await optionsOf(source)).headers?.Authorization?.replace('Bearer ', '');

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
  test('for certificates', async () => {
    for (const name of ['ca', 'cert', 'key']) write(`tls/${name}`, name);
    const user = { 'client-certificate': 'cert', 'client-key': './key' };
    const file = write('tls/config', kubeconfig({ user, cluster: { 'certificate-authority': '../tls/ca' } }));
    const { ca, cert, key } = await optionsOf(load([file]));
    expect([ca, cert, key].map(String)).toEqual(['ca', 'cert', 'key']);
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

test('speaks plain HTTP, as to "kubectl proxy", and sends no credentials over it', async () => {
  const file = write('plain', kubeconfig({ cluster: { server: server.replace('https', 'http') } }));
  expect(await tokenOf(load([file]))).toBeUndefined();
});

test("trusts the cluster's authority in a context with no user", async () => {
  const contexts = [{ name: 'a', context: { cluster: 'a' } }];
  const file = write(
    'nobody',
    kubeconfig({ contexts, cluster: { 'certificate-authority-data': btoa('ca') } }),
  );
  expect(String((await optionsOf(load([file]))).ca)).toBe('ca');
});

test.each([
  ['bad YAML', kubeconfig().replace('hunter2', '"hunter2'), /bad YAML at line \d+/],
  ['a token that reads as an alias', kubeconfig().replace('hunter2', '*hunter2'), /needs quotes/],
  ['a mapping for a list', kubeconfig({ users: { token: 'hunter2' } }), /wrong type/],
  ['a bare token', 'hunter2', /not a YAML mapping/],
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
  const bytes = Buffer.from(kubeconfig({ [part]: { [key]: value } }));
  expect(() => foreignKubeconfig(bytes, false)).toThrow(`("${key}")`);
  expect(() => foreignKubeconfig(bytes, true)).not.toThrow();
});
