import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, expect } from 'vitest';
import { findProgram } from '../../src/runtime/programs.js';
import { SEARCH_PATH } from '../support/programs.js';

export const CHROMIUM = findProgram(['chromium', 'chromium-browser', 'google-chrome'], SEARCH_PATH);
export const CHROMIUM_NOTE = CHROMIUM ? '' : ' (skipped: no chromium on PATH)';
export const DESKTOP = { width: 1280, height: 720 };
export const PHONE = { width: 390, height: 844 };

/**
 * One page for a test file. A script error, a breach of the content security policy or a request that
 * leaves this machine fails the test. Set SCREENSHOTS to a folder to keep pictures of each state.
 */
export async function usePage(product: { url: string }) {
  const browser = CHROMIUM ? await chromium.launch({ executablePath: CHROMIUM }) : undefined;
  const page: any = await browser?.newPage({ viewport: DESKTOP });
  const complaints = [];
  page?.setDefaultTimeout(60_000);
  // Pages refresh every 2 seconds, and most tests wait for a refresh or several.
  await page?.addInitScript(`if (window === top) {
    const after = setTimeout;
    window.setTimeout = (call, ms, ...rest) => after(call, ms === 2000 ? 400 : ms, ...rest);
  }`);
  page?.on('pageerror', (error) => complaints.push(error.message));
  page?.on('console', (entry) => /Content Security/.test(entry.text()) && complaints.push(entry.text()));
  page?.on('request', (sent) => new URL(sent.url()).hostname === '127.0.0.1' || complaints.push(sent.url()));
  afterEach(async () => {
    await page?.setViewportSize(DESKTOP);
    expect(complaints.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  return {
    page,
    open: (hash, url = product.url) => page.goto(`${url}/#/${hash}`),
    see: (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor(),
    names: () => page.locator('tbody td:first-child').allTextContents(),
    headlines: () => page.locator('main .banner strong').allTextContents(),

    /** The texts that reach past the edge of the screen, or of a box that cuts them off. */
    cutOff: () =>
      page.evaluate(`[...document.querySelectorAll('main :is(a, button, .badge, .mono, h1, .subline)')]
        .filter((each) => each.getBoundingClientRect().right >
          Math.min(innerWidth, each.closest('.card')?.getBoundingClientRect().right ?? Infinity))
        .map((each) => each.textContent)`),

    async picture(name) {
      if (!process.env.SCREENSHOTS) return;
      const before = page.viewportSize();
      for (const colorScheme of ['dark', 'light'])
        for (const size of [DESKTOP, PHONE]) {
          await Promise.all([page.emulateMedia({ colorScheme }), page.setViewportSize(size)]);
          await page.waitForTimeout(300);
          const path = join(process.env.SCREENSHOTS, `${name}-${size.width}-${colorScheme}.png`);
          await page.screenshot({ path, fullPage: true });
        }
      await page.setViewportSize(before);
    },
  };
}
