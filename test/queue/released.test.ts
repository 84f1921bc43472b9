import { mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { untilMatches } from '../support/expect.js';
import { MAIN, Product, stopProducts } from '../support/product.js';
import { execute, ROOT } from '../support/programs.js';
import { useCluster, useRedis } from '../support/servers.js';
import { until } from '../support/wait.js';

const RELEASE = '56c4aac';
const git = (...args) => execute('git', args, { env: process.env });
const inClone = (await git('cat-file', '-e', `${RELEASE}^{commit}`)).code === 0;
const [cluster, redis] = await Promise.all([useCluster(), useRedis()]);
const folder = mkdtempSync(join(tmpdir(), 'gateway-test-release-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const MAINS = { released: join(folder, 'src/main.js'), current: MAIN };

/** Compiles the release's source with no type check, and lends it our node_modules. */
async function buildRelease() {
  const archive = join(folder, 'release.tar');
  expect(await git('archive', '-o', archive, RELEASE, 'src', 'package.json')).toMatchObject({ code: 0 });
  expect(await execute('tar', ['-xf', archive], { cwd: folder })).toMatchObject({ code: 0 });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const outdir = join(folder, 'src');
  const files = readdirSync(outdir, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.ts'),
  );
  await build({
    entryPoints: files.map((file) => join(outdir, file)),
    outdir,
    format: 'esm',
    target: 'es2023',
  });
}

async function start(version, command) {
  const env = { KUBECONFIG: cluster.kubeconfig, REDIS_URL: redis.url };
  const product = await new Product([MAINS[version], command, '--listen=127.0.0.1:0'], env).untilListening();
  await product.untilReady();
  return product;
}

const note = inClone ? '' : ` (skipped: this clone does not have the commit ${RELEASE})`;

describe.runIf(inClone)(`in a rolling upgrade from version 0.1${note}`, () => {
  beforeAll(buildRelease);
  afterEach(stopProducts);

  test.for([
    ['released', 'current'],
    ['current', 'released'],
  ])("a %s watcher's jobs and snapshots are carried out by a %s worker", async ([watching, working]) => {
    const name = `from-${watching}`;
    const first = await start(watching, 'watch');
    await cluster.createServing(name);
    await untilMatches(() => first.json('/api/backlog'), { backlog: 1 });
    // With no watcher, only what is stored can do the work.
    await first.stop();
    const worker = await start(working, 'work');
    await cluster.untilPort(name, 80);
    expect(await cluster.get('controller', name)).toBeDefined();

    const watcher = await start(watching, 'watch');
    await until('a full pass', () => watcher.logged(/reconciling/)[0]);
    await untilMatches(() => watcher.json('/api/backlog'), { backlog: 0 });
    const reads = () => cluster.requests({ resource: 'tenantgateways', verb: 'GET' });
    const before = await reads();
    await cluster.setPort(name, 81);
    await until('the write', () => worker.logged(/^reconciled$/).some(({ cause }) => cause === 'service'));
    expect(await reads(), 'the snapshot alone was enough').toBe(before);
    await cluster.untilPort(name, 81);
    await untilMatches(() => watcher.json('/api/backlog'), { backlog: 0 });
    expect((await watcher.json(`/api/gateways/${name}/activity`)).history[0]).toMatchObject({
      outcome: 'written',
    });
  });

  test('a gateway of a newer provider waits, with a warning, until the last released worker has gone', async () => {
    const old = await start('released', 'work');
    const current = await start('current', 'run');
    await cluster.createServing('modern', { provider: 'existing' });
    const [{ identity }] = old.logged(/^listening$/);
    await until('the warning', () => current.logged(new RegExp(`older version.*${identity}`))[0]);
    expect(await current.json('/api/backlog')).toEqual({ backlog: 1, runnable: 0 });
    expect(await old.metric('controller_runtime_reconcile_total')).toBe(0);
    await old.stop();
    await cluster.untilPort('modern', 80);
    expect(await cluster.get('controller', 'modern')).toBeUndefined();
  });
});
