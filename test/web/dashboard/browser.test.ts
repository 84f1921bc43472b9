import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { findProgram } from '../../../src/runtime/programs.js';
import { refuseWrites } from '../../support/admission.js';
import { gateway } from '../../support/objects.js';
import { startProduct } from '../../support/product.js';
import { SEARCH_PATH } from '../../support/programs.js';
import { useCluster, useRedis } from '../../support/servers.js';
import { inParallel, numbered, until } from '../../support/wait.js';
import { createIngress, createPod, HOSTILE, memberSecret, waitingFor } from '../objects.js';

const CHROMIUM = findProgram(['chromium', 'chromium-browser', 'google-chrome'], SEARCH_PATH);
const CHROMIUM_NOTE = CHROMIUM ? '' : ' (skipped: no chromium on PATH)';

const [cluster, redis] = await Promise.all([useCluster(), useRedis()]);
const product = await startProduct('run', {
  cluster,
  redis,
  args: ['--mode=status', '--multicluster', '--dashboard-actions'],
});

// Set SCREENSHOTS to a folder to keep a picture of each state.
describe.skipIf(!CHROMIUM)(`in a browser${CHROMIUM_NOTE}`, () => {
  let browser, page;
  const complaints = [];
  const open = (hash) => page.goto(`${product.url}/#/${hash}`);
  const see = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
  const names = () => page.locator('tbody td:first-child').allTextContents();
  const picture = (name) =>
    process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });

  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: CHROMIUM });
    page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (entry) => /Content Security/.test(entry.text()) && complaints.push(entry.text()));
    page.on('request', (sent) => sent.url().startsWith(product.url) || complaints.push(sent.url()));
  });
  afterEach(() => expect(complaints.splice(0)).toEqual([]));
  afterAll(() => browser?.close());

  test('says what to do while there are no gateways', async () => {
    await open('gateways');
    await see('Create a TenantGateway');
    await picture('empty');
  });

  test('leads from the overview to the broken pod, and shows who depends on it', async () => {
    await cluster.createServing('shop', { tenant: 'retail' });
    await cluster.createServing('reports', { tenant: 'finance' });
    await cluster.setAvailable('reports', 0);
    await createPod(cluster, 'reports-0', 'reports', waitingFor('ImagePullBackOff'));
    await inParallel(numbered('ledger', 8), (name) => createIngress(cluster, name, 'reports'));
    await open('');
    await see('The queue is keeping up');
    await see('Leader');
    await page.getByRole('link', { name: 'See why' }).click();
    await expect.poll(names).toEqual(['reports']);
    await page.getByRole('link', { name: 'reports' }).click();
    await expect.poll(() => page.locator('.node.broken .name').allTextContents()).toEqual(['reports-0']);
    await page.getByRole('region', { name: 'Ingresses' }).getByText('ledger-7.example.com').waitFor();
    await see('3 more');
    await picture('gateway');
  });

  test("shows a tenant's markup as text", async () => {
    await cluster.create('gateway', gateway('hostile', { tenant: HOSTILE }));
    for (const [hash, holder] of [
      ['gateways', 'td'],
      ['gateways/hostile', 'dd'],
    ]) {
      await open(hash);
      await page.locator(holder, { hasText: HOSTILE }).waitFor();
      expect(await page.locator('main img').count()).toBe(0);
    }
    expect(await page.evaluate('window.hacked')).toBeUndefined();
  });

  test('searches by keyboard alone, and keeps the focus as results change', async () => {
    await open('');
    await see('Backlog');
    await page.keyboard.press('/');
    await page.locator('#search:focus').waitFor();
    await page.keyboard.type('RETAIL');
    await expect.poll(names).toEqual(['shop']);
    await page.keyboard.type(' nothing');
    await see('No gateway matches');
  });

  test('pages a long list, and filters it by tenant and readiness', async () => {
    await inParallel(numbered('bulk', 52), (name) =>
      cluster.create('gateway', gateway(name, { tenant: 'bulk' })),
    );
    await open('gateways');
    await page.getByLabel('Tenant').selectOption('bulk');
    await see('1–50 of 52');
    await page.getByRole('button', { name: 'Next' }).click();
    await expect.poll(names).toHaveLength(2);
    await page.getByLabel('Tenant').selectOption('');
    await page.getByLabel('Readiness').selectOption('ready');
    await expect.poll(names).toEqual(['shop']);
  });

  test('shows the error, attempts and next retry of a failing gateway', async () => {
    const lift = await refuseWrites(
      cluster,
      'no-shop',
      'tenantgateways/status',
      'object.metadata.name == "shop"',
    );
    let port = 1000;
    await until('a failure', async () => {
      await cluster.setPort('shop', port++);
      return (await product.json('/api/gateways/shop/activity')).failure;
    });
    await open('gateways?state=failing');
    await see(/Failing: \d+ attempts?, next retry/);
    await see('refused by the test');
    await picture('failing');
    await lift();
    await cluster.setPort('shop', 80);
    await see('No gateway matches');
  });

  test('pauses and resumes the queue, and reconciles on request', async () => {
    await open('');
    await page.getByRole('button', { name: 'Pause local' }).click();
    await see('The queue is paused in local');
    await see('ends if Redis is lost');
    await open('gateways/shop');
    await page.getByRole('button', { name: 'Reconcile now' }).click();
    await expect.poll(() => product.json('/api/backlog')).toEqual({ backlog: 1, runnable: 0 });
    await open('');
    await page.getByRole('button', { name: 'Resume local' }).click();
    await open('gateways/shop');
    await page.getByRole('cell', { name: 'manual' }).waitFor();
  });

  test('shows a broken member, and stays useful while Redis hangs', async () => {
    await cluster.create('secret', memberSecret('typo', ''));
    await open('');
    await see('the Secret has no key "kubeconfig"');
    process.kill(redis.pid, 'SIGSTOP');
    try {
      await see('Redis does not answer');
      await picture('no-redis');
      await open('gateways/reports');
      await page.locator('.node.broken').waitFor();
      await see('No history');
    } finally {
      process.kill(redis.pid, 'SIGCONT');
    }
    await cluster.delete('secret', 'typo');
    await product.untilReady();
  });

  test('suggests a near name, and marks the page as old when the watcher is out of reach', async () => {
    await open('gateways/shpo');
    await see('did you mean shop?');
    await picture('unknown');
    await open('gateways/shop');
    await see('Topology');
    await page.context().setOffline(true);
    await see('This page is out of date');
    await see('Topology');
    await picture('offline');
    await page.context().setOffline(false);
    await see('Live');
  });

  test("follows the system's theme until told otherwise, and fits a phone", async () => {
    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const light = await background();
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await background()).not.toBe(light);
    await page.getByRole('button', { name: 'Switch between light and dark' }).click();
    expect(await background()).toBe(light);
    await page.setViewportSize({ width: 380, height: 900 });
    for (const [hash, text] of [
      ['', 'Backlog'],
      ['gateways', '1–50'],
      ['gateways/reports', 'Broken'],
    ]) {
      await open(hash);
      await see(text);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(380);
    }
    await picture('narrow');
    await page.setViewportSize({ width: 1280, height: 720 });
  });

  test('shows finished jobs by gateway in the queue inspector, with nothing from another host', async () => {
    await page.goto(`${product.url}/queues/queue/local.requests?status=completed`);
    await see('shop');
    await picture('queues');
  });
});
