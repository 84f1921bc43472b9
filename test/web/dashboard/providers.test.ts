import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { call } from '../../../src/demo/call.js';
import { untilMatches } from '../../support/expect.js';
import { runCommand } from '../../support/product.js';
import { ROOT } from '../../support/programs.js';
import { useTrafficCluster } from '../../support/traffic.js';
import { gatewaysOn } from '../../traefik/gateways.js';
import { CHROMIUM, CHROMIUM_NOTE, PHONE, usePage } from '../browser.js';

const ROUTE_CRDS = join(ROOT, '../shared/upstream/gateway-api-v1.6.1');
const ROUTE_NOTE = existsSync(ROUTE_CRDS)
  ? ''
  : " (skipped: Gateway API's CRDs are not in ../shared/upstream)";
const DENY_LIST = { 'nginx.ingress.kubernetes.io/denylist-source-range': '192.0.2.0/24' };

const site = await useTrafficCluster();
const { cluster, watcher } = site;
const gateways = gatewaysOn(site);
if (!ROUTE_NOTE) await cluster.kubectl(['create', '--validate=false', '-f', ROUTE_CRDS]);
await Promise.all([
  gateways.createServing('shop', { replicas: 2, traefik: { gatewayApi: !ROUTE_NOTE } }),
  gateways.createServing('legacy', { provider: undefined }),
]);
const { page, open, see, picture, cutOff } = await usePage(watcher);

const run = async (...args) => (await runCommand(args[0], { cluster, args: args.slice(1) })).stdout;
const explained = (name) => watcher.json(`/api/gateways/${name}`);
const untilBothAgree = (name) =>
  vi.waitFor(
    async () => expect(JSON.parse(await run('explain', name, '-ojson'))).toEqual(await explained(name)),
    60_000,
  );

test('each URL that explain prints is answered', async () => {
  const urls = [...(await run('explain', 'shop')).matchAll(/^URL: (.*)/gm)].map(([, url]) => url);
  expect(urls.map((url) => new URL(url).protocol)).toEqual(['http:', 'https:']);
  for (const url of urls) expect((await call(url, { host: 'shop.test' })).text).toBe('Hello from shop/app\n');
});

test("explain shows the provider and a Traefik gateway's own objects, and equals the API", async () => {
  const text = await run('explain', 'shop');
  for (const line of [
    'Provider: traefik',
    '✓ ServiceAccount traefik.shop',
    '✓ RoleBinding shop/',
    '✓ PodDisruptionBudget shop (at most 1 unavailable)',
  ])
    expect(text).toContain(line);
  expect(text).not.toMatch(/Note:|Nginx|missing/);
  expect(await run('explain', 'legacy')).toMatch(/Provider: nginx-operator.*NginxIngressController legacy/s);
  await untilBothAgree('shop');
});

test.skipIf(ROUTE_NOTE)(`explain shows the GatewayClass${ROUTE_NOTE}`, async () => {
  expect(await run('explain', 'shop')).toContain('✓ GatewayClass shop');
});

test('explain names an Ingress that Traefik does not honour, and what holds up a move', async () => {
  for (const name of ['shop', 'legacy'])
    await site.addIngress(name, name, 'guarded.test', { annotations: DENY_LIST });
  await gateways.untilCondition('shop', 'IngressesSupported', 'UnsupportedIngresses');
  expect(await run('explain', 'shop')).toMatch(/Note: IngressesSupported is False .*shop\/guarded\.test/);
  await gateways.setSpec('legacy', { provider: 'traefik' });
  await gateways.untilCondition('legacy', 'Applied', 'MigrationBlocked');
  const text = await run('explain', 'legacy');
  expect(text).toMatch(/Note: Applied is False \(MigrationBlocked\): nginx goes on serving/);
  expect(text).toContain('NginxIngressController legacy');
  await untilBothAgree('legacy');
});

describe.skipIf(!CHROMIUM)(`in a browser${CHROMIUM_NOTE}`, () => {
  test('the URL that the page shows is answered', async () => {
    await open('gateways/shop');
    const url = await page.locator('.url .mono').first().textContent();
    expect((await call(url, { host: 'shop.test' })).status).toBe(200);
    await see('IngressesSupported is False');
    await see('What Traefik does not honour');
    await page.locator('.node[data-kind=RoleBinding]').waitFor();
    await picture('traefik');
  });

  test("a gateway's page shows the findings of check", async () => {
    const [{ differences }] = [JSON.parse(await run('check', 'legacy', '-ojson'))].flat();
    expect(differences).not.toEqual([]);
    await page.setViewportSize(PHONE);
    await open('gateways/legacy');
    const card = page.getByRole('region', { name: 'What a move to Traefik would change' });
    for (const { subject, problem, advice } of differences)
      for (const text of [subject, problem, advice]) await see(text, card);
    expect(await card.getByRole('listitem').count()).toBe(differences.length);
    expect(await cutOff()).toEqual([]);
    await picture('blocked');
  });

  test('the page shows the progress of a move, and the objects of both providers', async () => {
    await gateways.setSpec('legacy', { traefik: { acceptDifferences: true, image: 'traefik:no-such-tag' } });
    await open('gateways/legacy');
    await see('Applied is False: Migrating');
    await see('ImagePullBackOff');
    await untilMatches(
      async () => (await explained('legacy')).nodes.map(({ kind }) => kind),
      expect.arrayContaining(['NginxIngressController', 'ServiceAccount']),
    );
    await picture('moving');
    await open('gateways');
    await see('2 gateways');
    await picture('list');
  });
});
