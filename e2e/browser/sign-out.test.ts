import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { startStack } from '../harness';
import { launchChromium } from './chromium';
import { expireToken, logIn, startOidcStack } from './oidc-stack';
import { actAs, button, openAs, openTab, sees } from './tab';
import { TWO_GATES } from './test-routes';

const DRAFT = 'Private thought';

let browser, oidc, dev;
beforeAll(async () => {
  browser = await launchChromium();
  oidc = await startOidcStack();
  dev = await startStack({ definitions: { 'a.yaml': TWO_GATES } });
});
afterAll(() => Promise.all([browser?.close(), oidc?.stop(), dev?.stop()]));
beforeEach(() => void (oidc.provider.policy.refreshTokens = false));

const OIDC = {
  starter: () => oidc.service,
  async open() {
    const page = await openTab(browser, [oidc.stack.url, oidc.provider.issuer]);
    await page.goto('/');
    await logIn(page, 'approver-a');
    await sees(page.getByRole('banner'), 'approver-a');
    return page;
  },
  async signOut(page) {
    await button(page, 'Sign out').click();
    await button(page, 'Log out').click();
    await seesSignInPage(page);
  },
  async signInAgain(page) {
    await logIn(page, 'approver-a');
    await button(page, 'Sign out').waitFor();
  },
};

const DEV = {
  starter: () => dev.as({ sub: 'requester', human: true }),
  open: () => openAs(browser, dev, 'Approver A'),
  async signOut(page) {
    await button(page, 'Sign out').click();
    await seesSignInPage(page);
  },
  async signInAgain(page) {
    await page.goto(dev.signInUrl);
    await actAs(page, 'Approver A');
  },
};

const seesSignInPage = (page) => page.getByRole('heading', { name: 'Sign in' }).waitFor();
const storedIn = (page) => page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));

/** A decision with a comment typed. The window notes each page that the cache gives back. */
async function openDecision(method) {
  const { json: run } = await method.starter().start('two_gates');
  const page = await method.open();
  await page.context().addInitScript(() =>
    addEventListener('pageshow', ({ persisted }) => {
      if (persisted) localStorage.setItem(`shown ${location.pathname}`, document.body.innerText);
    }),
  );
  const path = `/inbox/${run.run_id}`;
  await page.goto(path);
  await page.getByLabel('Comment').fill(DRAFT);
  return { page, path, run };
}

/** Goes back to `path`, which must come from the cache. Gives the text that it came out with. */
async function backTo(page, path) {
  const devTools = await page.context().newCDPSession(page);
  const { entries } = await devTools.send('Page.getNavigationHistory');
  const { id } = entries.findLast(({ url }) => url.endsWith(path));
  await devTools.send('Page.navigateToHistoryEntry', { entryId: id });
  const witness = await page.context().newPage();
  await witness.goto('/favicon.svg');
  const shown = () => witness.evaluate((key) => localStorage.getItem(key), `shown ${path}`);
  await expect.poll(shown, { timeout: 20_000 }).not.toBeNull();
  return shown();
}

/** A tab that opens with a copy of another's session storage, as a duplicated or restored one does. */
async function tabWith(context, stored, path) {
  const page = await context.newPage();
  await page.goto('/favicon.svg');
  await page.evaluate((items) => Object.assign(sessionStorage, items), stored);
  await page.goto(path);
  return page;
}
const sessionOf = (page) => page.evaluate(() => ({ ...sessionStorage }));

async function duplicate(page, path) {
  const copy = await tabWith(page.context(), await sessionOf(page), path);
  expect(await copy.getByLabel('Comment').inputValue()).toBe(DRAFT);
  return copy;
}

/** Keeps the provider's next tokens from the page until they are released. */
async function holdTokens(page) {
  let issued, release;
  const asked = new Promise((resolve) => (issued = resolve));
  const released = new Promise((resolve) => (release = resolve));
  await page.route(`${oidc.provider.issuer}/token`, async (route) => {
    const response = await route.fetch();
    issued();
    await released;
    await route.fulfill({ response });
  });
  return { asked, release };
}

/** The tab hears nothing from the others, like one that the browser has put to sleep. */
async function deafen(page) {
  await page.addInitScript(() =>
    addEventListener('storage', (event) => event.stopImmediatePropagation()),
  );
  await page.reload();
}

describe.each([
  ['with OpenID Connect', OIDC],
  ['under interlock dev', DEV],
])('%s', (_name, method) => {
  test('signing out closes the page in another tab, and a reload does not reopen it', async () => {
    const { page, path } = await openDecision(method);
    const other = await duplicate(page, path);
    await method.signOut(page);
    await seesSignInPage(other);
    await other.reload();
    await seesSignInPage(other);
    expect(await storedIn(other)).not.toMatch(/Private thought|token/);
  });

  test('after signing out, Back gives the sign-in page and nothing of the old one', async () => {
    const { page, path } = await openDecision(method);
    await page.goto('/runs');
    await method.signOut(page);
    expect(await backTo(page, path)).toBe('');
    await seesSignInPage(page);
  });

  test('a tab that is restored after a sign-out has no sign-in and no draft', async () => {
    const { page, path } = await openDecision(method);
    const closed = await sessionOf(page);
    await method.signOut(page);
    await seesSignInPage(await tabWith(page.context(), closed, path));

    await method.signInAgain(page);
    const restored = await tabWith(page.context(), closed, path);
    await restored.getByRole('heading').first().waitFor();
    expect(JSON.stringify(await sessionOf(restored))).not.toMatch(/Private thought|token/);
  });

  test('a tab that has not heard of the sign-out cannot decide, even after a new sign-in', async () => {
    const { page, path, run } = await openDecision(method);
    const other = await duplicate(page, path);
    await deafen(other);
    await button(other, 'Pass').waitFor();
    await method.signOut(page);
    await method.signInAgain(page);
    await button(other, 'Pass').click();
    await sees(other.locator('.decision'), 'You have signed out.');
    expect((await method.starter().get(`/v1/runs/${run.run_id}`)).json.state).toBe('first');
  });

  test('while signed in, Back keeps the sign-in and the draft', async () => {
    const { page, path } = await openDecision(method);
    await page.goto('/runs');
    await backTo(page, path);
    expect(await page.getByLabel('Comment').inputValue()).toBe(DRAFT);
  });
});

test('after "Act as", Back shows nothing of the former person', async () => {
  const { page, path } = await openDecision(DEV);
  await page.goto('/runs');
  await actAs(page, 'Approver B');
  expect(await backTo(page, path)).toBe('');
  expect(await page.getByLabel('Comment').inputValue()).toBe('');
  expect(await page.getByLabel('Act as').inputValue()).toBe('approver-b');
});

test("leaving the provider's sign-out page unanswered lets nobody back in", async () => {
  const { page, path } = await openDecision(OIDC);
  await button(page, 'Sign out').click();
  await button(page, 'Log out').waitFor();
  expect(await backTo(page, path)).toBe('');
  await logIn(page, 'approver-b');
  await sees(page.getByRole('banner'), 'approver-b');
  expect(await page.getByLabel('Comment').inputValue()).toBe('');
});

test('signing in as somebody else ends the former sign-in in every tab', async () => {
  const { page, path } = await openDecision(OIDC);
  const other = await duplicate(page, path);
  await expireToken(page, oidc.provider);
  await page.context().clearCookies();
  await logIn(page, 'approver-b', 'Sign in again');
  await sees(page.getByRole('banner'), 'approver-b');
  expect(await storedIn(page)).not.toContain(DRAFT);
  await seesSignInPage(other);
  await page.reload();
  await sees(page.getByRole('banner'), 'approver-b');
});

test('signing in to a second tab as the same person leaves the first as it is', async () => {
  const { page } = await openDecision(OIDC);
  const other = await page.context().newPage();
  await other.goto('/');
  await button(other, 'Sign in').click();
  await sees(other.getByRole('banner'), 'approver-a');
  await button(page, 'Pass').click();
  await sees(page.locator('blockquote'), DRAFT);
});

test('a renewal that is answered after the sign-out is dropped, with the move that waited for it', async () => {
  oidc.provider.policy.refreshTokens = true;
  const { page, path, run } = await openDecision(OIDC);
  const other = await duplicate(page, path);
  await deafen(other);
  await button(other, 'Pass').waitFor();
  const tokens = await holdTokens(other);
  await expireToken(other, oidc.provider);
  const [, before] = /"access_token\\":\\"([^\\]+)/.exec(await storedIn(other));
  await button(other, 'Pass').click();
  await tokens.asked;
  await OIDC.signOut(page);
  tokens.release();

  await sees(other.locator('.decision'), 'You have signed out.');
  expect((await oidc.service.get(`/v1/runs/${run.run_id}`)).json.state).toBe('first');
  expect(await storedIn(other)).toContain(before);
  await other.reload();
  await seesSignInPage(other);
});

test('a sign-in that comes back from the provider after a sign-out signs nobody in', async () => {
  const { page } = await openDecision(OIDC);
  const other = await page.context().newPage();
  await other.goto('/');
  await deafen(other);
  const tokens = await holdTokens(other);
  await button(other, 'Sign in').click();
  await tokens.asked;
  await OIDC.signOut(page);
  tokens.release();
  await sees(other, 'Could not sign in');
  expect(await storedIn(other)).not.toContain('access_token');
});
