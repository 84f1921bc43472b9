import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { copyCheckout } from '../support/checkout.js';
import { startCluster } from '../support/cluster.js';
import { killProducts, Product, runCommand } from '../support/product.js';
import { execute, ROOT } from '../support/programs.js';

const cluster = await startCluster();
const folder = mkdtempSync(join(tmpdir(), 'gateway install é-'));
const source = join(folder, 'source');
await copyCheckout(source);
afterAll(async () => {
  await Promise.all([killProducts(), cluster.stop()]);
  rmSync(folder, { recursive: true });
});

/** With the user's own environment, which knows their registry and its cache. */
async function sh(cwd, command) {
  const env = { ...process.env, NODE_ENV: undefined, npm_config_prefer_offline: 'true' };
  const result = await execute('/bin/sh', ['-c', command], { cwd, env });
  expect(result.code, result.stderr).toBe(0);
  return result.stdout;
}

const SOURCES = {
  async git() {
    await sh(
      source,
      'git init -q && git add . && git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm test',
    );
    return `git+${pathToFileURL(source)}`;
  },
  async pack() {
    symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
    return join(source, (await sh(source, 'npm pack --silent')).trim());
  },
};

test.for(Object.keys(SOURCES))(
  'installed from %s outside the checkout, crds and run work',
  { timeout: 400_000 },
  async (from) => {
    const project = join(folder, from);
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), '{}');
    await sh(project, `npm install --no-audit --no-fund '${await SOURCES[from]()}'`);

    expect(await sh(project, 'node_modules/.bin/gateway-reconciler crds')).toBe(
      (await runCommand('crds')).stdout,
    );
    const exported = `node --input-type=module -e "console.log(Object.keys(await import('gateway-reconciler')).join())"`;
    expect(await sh(project, exported)).toBe('Topology\n');

    const bin = join(project, 'node_modules/.bin/gateway-reconciler');
    const product = await new Product([bin, 'run', '--listen=127.0.0.1:0'], {
      KUBECONFIG: cluster.kubeconfig,
    }).untilListening();
    await cluster.createServing(from);
    await cluster.untilPort(from, 80);
    for (const page of ['/', '/queues']) expect((await product.get(page)).status, page).toBe(200);
    expect(await product.stop()).toBe(0);
  },
);

test('with no programs and no package manager, set-up says what to install and downloads nothing', async () => {
  const result = await execute(process.execPath, ['scripts/setup.js', 'demo'], {
    cwd: source,
    env: { PATH: folder },
  });
  expect(result).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(
      /^error: .*kube-apiserver.*valkey-server.*traefik.*install micromamba.*\n$/,
    ),
  });
});
