import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { call } from '../../src/demo/call.js';
import { PROXY_ROLES } from '../../src/demo/proxy-roles.js';
import { render } from '../chart/support/helm.js';
import { killProducts, MAIN, Product, runCommand } from '../support/product.js';
import { execute } from '../support/programs.js';
import { until } from '../support/wait.js';

const GREETING = 'Hello from retail/storefront\n';

afterAll(killProducts);

/** A temporary folder of its own marks every file and process of one demo. The user's settings are unusable. */
function sandbox() {
  const folder = mkdtempSync(join(tmpdir(), 'demo-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const processes = async () =>
    (await execute('ps', ['-Aww', '-o', 'args'])).stdout.split('\n').filter((line) => line.includes(folder));
  return {
    env: { TMPDIR: folder, REDIS_URL: 'not for the demo' },
    files: () => readdirSync(folder),
    processes,
  };
}

test('the demo calls an app before and after a change of port, prints commands that work, and leaves nothing behind on Ctrl-C', async () => {
  const { env, files, processes } = sandbox();
  const demo = new Product([MAIN, 'demo', '--listen=127.0.0.1:0'], env);
  await until('the tour', () => demo.lines.includes('Ctrl-C stops everything.'), 150_000);
  const output = demo.lines.join('\n');
  expect(output).toMatch(
    /stand-in kubelet[^]*legacy +nginx-operator .*Ready=True[^]*reports.*ImagePullBackOff/,
  );
  const [first, second] = [...output.matchAll(/shop +traefik +80:(\d+)\/TCP.*Ready=True/g)].map(
    ([, port]) => port,
  );
  expect(second).not.toBe(first);
  const answeredOn = (port) => `http://127.0.0.1:${port}/\n  ${GREETING}`;
  expect(output).toContain(answeredOn(first));
  expect(output).toContain(answeredOn(second));
  const dashboard = /Dashboard: (\S+)/.exec(output)[1];
  expect((await fetch(dashboard)).status).toBe(200);
  for (const [gateway, app] of Object.entries({ shop: 'storefront', checkout: 'payments', legacy: 'wiki' })) {
    const { urls } = await (await fetch(`${dashboard}/api/gateways/${gateway}`)).json();
    expect(urls).toEqual(Array(2).fill(expect.stringContaining('://127.0.0.1:')));
    for (const url of urls)
      await expect
        .poll(async () => (await call(url, { host: `${app}.example.com` })).text)
        .toContain(`/${app}`);
  }

  const [patch, get] = demo.lines.filter((line) => line.includes('--kubeconfig'));
  const curl = demo.lines.findLast((line) => line.includes('curl'));
  const shell = (command) => execute('/bin/sh', ['-c', command]);
  expect((await shell(`${patch} --cache-dir=`)).code).toBe(0);
  const third = /:(\d+)\/$/.exec(curl)[1];
  await until('the new port', async () =>
    (await shell(`${get} --cache-dir=`)).stdout.includes(`80:${third}/TCP`),
  );
  await expect.poll(async () => (await shell(curl)).stdout).toBe(GREETING);

  // A rollout that is under way adds more.
  expect((await processes()).filter((line) => /^\S*traefik /.test(line)).length).toBeGreaterThanOrEqual(3);
  demo.child.kill('SIGINT');
  expect(await demo.stop('SIGINT')).toBe(0);
  expect([...(await processes()), ...files()]).toEqual([]);
});

test.for([
  ['SIGINT', 'kube-apiserver'],
  ['SIGKILL', 'traefik --'],
])('%s once the demo has started "%s" leaves no process', async ([signal, program]: any) => {
  const { env, processes } = sandbox();
  const demo = new Product([MAIN, 'demo', '--listen=127.0.0.1:0'], env);
  await until(program, async () => (await processes()).some((line) => line.includes(program)));
  expect(await demo.stop(signal)).toBe(signal === 'SIGINT' ? 0 : null);
  await expect.poll(processes).toEqual([]);
});

test('a flag ends the demo after the tour', async () => {
  const { env, files } = sandbox();
  const result = await runCommand('demo', { env, args: ['--exit-after-tour', '--listen=127.0.0.1:0'] });
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('status followed') });
  expect(files()).toEqual([]);
});

test("the demo's proxies have no right that the chart does not give them", async () => {
  const roles = (await render()).ofKind('ClusterRole');
  for (const [name, rules] of Object.entries(PROXY_ROLES))
    expect(roles.find(({ metadata }) => metadata.name === name).rules).toEqual(expect.arrayContaining(rules));
});
