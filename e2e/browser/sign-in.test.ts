import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { launchChromium } from './chromium';
import { expireToken, logIn, startOidcStack } from './oidc-stack';
import { button, expectAccessible, openTab, region, sees } from './tab';

let browser, provider, stack, service, stop;
beforeAll(async () => {
  browser = await launchChromium();
  ({ provider, stack, service, stop } = await startOidcStack());
});
afterAll(() => Promise.all([browser?.close(), stop?.()]));
beforeEach(() => {
  provider.policy.refreshTokens = false;
  provider.grants.length = 0;
});

const newTab = () => openTab(browser, [stack.url, provider.issuer]);

async function openDecision() {
  const { json: run } = await service.start('two_gates');
  const page = await newTab();
  await page.goto(`/inbox/${run.run_id}`);
  await logIn(page, 'approver-a');
  await page.getByLabel('Comment').waitFor();
  return page;
}

test('signing in through the provider returns to the page that was asked for', async () => {
  const page = await openDecision();
  await sees(page.getByRole('banner'), 'approver-a');
  expect(new URL(page.url()).search).toBe('');
  await button(page, 'Pass').click();
  await sees(region(page, 'What ran'), 'by approver-a');
  expect(provider.grants).toEqual(['authorization_code']);
});

test('outside interlock dev, a link with personas signs nobody in and shows no switch', async () => {
  const personas = [{ label: 'Operator', sub: 'operator', token: service.token }];
  const page = await newTab();
  await page.goto(`/#dev=${Buffer.from(JSON.stringify(personas)).toString('base64url')}`);
  await button(page, 'Sign in').waitFor();
  await expectAccessible(page);
  await logIn(page, 'approver-b');
  await sees(page.getByRole('banner'), 'approver-b');
  expect(await page.getByLabel('Act as').count()).toBe(0);
});

test('an expired sign-in loses no typed comment', async () => {
  const page = await openDecision();
  await page.getByLabel('Comment').fill('Checked against the file.');
  await expireToken(page, provider);
  await button(page, 'Pass').click();
  await sees(page, 'Your sign-in has expired.');
  await expectAccessible(page);

  await Promise.all([page.waitForEvent('load'), button(page, 'Sign in again').click()]);
  expect(await page.getByLabel('Comment').inputValue()).toBe('Checked against the file.');
  await button(page, 'Pass').click();
  await sees(region(page, 'What ran'), 'Checked against the file.');
});

test('with a refresh token, an expired sign-in is renewed unseen', async () => {
  provider.policy.refreshTokens = true;
  const page = await openDecision();
  await expireToken(page, provider);
  await button(page, 'Pass').click();
  await sees(region(page, 'What ran'), 'by approver-a');
  expect(provider.grants).toContain('refresh_token');
  expect(await page.getByText('Your sign-in has expired.').count()).toBe(0);
});

test('signing out ends the session at the provider, and leaves no token or draft', async () => {
  const page = await openDecision();
  await page.getByLabel('Comment').fill('Private thought');
  await button(page, 'Sign out').click();
  await button(page, 'Log out').click();
  await button(page, 'Sign in').waitFor();
  const stored = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
  expect(stored).not.toMatch(/Private thought|access_token/);
  await logIn(page, 'approver-b');
  await sees(page.getByRole('banner'), 'approver-b');
});

test('a return from the provider that this tab did not ask for signs nobody in', async () => {
  const page = await newTab();
  await page.goto('/signed-in?code=made-up&state=made-up');
  await sees(page, 'Could not sign in');
  expect(provider.grants).toEqual([]);
});
