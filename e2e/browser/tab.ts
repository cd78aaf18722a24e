import { AxeBuilder } from '@axe-core/playwright';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import type { Stack } from '../harness';

export const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };

/**
 * A browser window of its own, closed when the test ends. The test fails if a page throws, breaks
 * the content security policy or asks any host but those given.
 */
export async function openTab(
  browser: Browser,
  origins: string[],
  options: BrowserContextOptions = {},
): Promise<Page> {
  const context = await browser.newContext({
    baseURL: origins[0],
    viewport: { width: 1440, height: 900 },
    locale: 'en-GB',
    ...options,
  });
  context.setDefaultTimeout(45_000);
  const faults: string[] = [];
  context.on('weberror', (thrown) => faults.push(thrown.error().message));
  context.on('console', (line) => {
    if (line.text().includes('Content Security Policy')) faults.push(line.text());
  });
  context.on('request', (request) => {
    if (!origins.includes(new URL(request.url()).origin)) faults.push(`asked ${request.url()}`);
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return context.newPage();
}

export async function actAs(page: Page, persona: string): Promise<void> {
  const select = page.getByLabel('Act as');
  await Promise.all([page.waitForEvent('load'), select.selectOption({ label: persona })]);
  await select.waitFor();
}

/** Follows the link that `interlock dev` prints, and picks a persona. */
export async function openAs(
  browser: Browser,
  stack: Stack,
  persona: string,
  options?: BrowserContextOptions,
): Promise<Page> {
  const page = await openTab(browser, [stack.url, new URL(stack.signInUrl).origin], options);
  await page.goto(stack.signInUrl);
  await actAs(page, persona);
  return page;
}

/** The next such request takes effect, but the page gets no answer. */
export async function loseAnswer(page: Page, url: string): Promise<void> {
  let isLost = false;
  await page.route(url, async (route) => {
    if (isLost) return route.continue();
    isLost = true;
    await route.fetch();
    await route.abort();
  });
}

export const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole('button', { name, exact: true });

export const region = (page: Page, name: string | RegExp): Locator =>
  page.getByRole('region', { name });

export const group = (within: Page | Locator, name: string): Locator =>
  within.getByRole('group', { name, exact: true });

/** Waits until the text is on show. */
export const sees = (within: Page | Locator, text: string | RegExp): Promise<void> =>
  within.getByText(text).filter({ visible: true }).first().waitFor();

export const seesStatus = (page: Page, status: string): Promise<void> =>
  page.locator(':is(h1, h2) + .badge', { hasText: status }).waitFor();

/** Presses a button, then the same one in the dialog that asks whether it was meant. */
export async function confirm(page: Page, name: string): Promise<void> {
  await button(page, name).click();
  await button(page.getByRole('dialog'), name).click();
}

export async function expectAccessible(page: Page): Promise<void> {
  await expect.poll(() => page.getByLabel('Loading').count(), { timeout: 45_000 }).toBe(0);
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  const serious = violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`));
  expect(serious, page.url()).toEqual([]);
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  expect(width, `the width of ${page.url()}`).toBeLessThanOrEqual(page.viewportSize()?.width ?? 0);
}
