import { reservePorts } from '@interlock/dev-stack';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { parse } from 'yaml';
import { blocksOf, startStack } from '../harness';
import { launchChromium } from './chromium';
import { startIdentityProvider } from './identity-provider';
import { button, expectAccessible, openTab, region, sees } from './tab';
import { TWO_GATES } from './test-routes';

const documented = parse(blocksOf('console.md', 'yaml')[0]);

let browser, ports, provider, stack, service;
beforeAll(async () => {
  [browser, ports] = await Promise.all([launchChromium(), reservePorts()]);
  const port = await ports.take();
  provider = await startIdentityProvider(`http://127.0.0.1:${port}`);
  const auth = { ...documented.auth, issuer: provider.issuer };
  stack = await startStack({ port, settings: { auth } });
  service = stack.as(await provider.serviceToken('onboarding-service', ['publisher']));
  const applied = await service.post('/v1/apply', { files: [{ path: 'a.yaml', text: TWO_GATES }] });
  expect(applied.status, applied.text).toBe(200);
});
afterAll(() => Promise.all([browser?.close(), stack?.stop(), provider?.close(), ports?.release()]));
beforeEach(() => {
  provider.policy.refreshTokens = false;
  provider.grants.length = 0;
});

const newTab = () => openTab(browser, [stack.url, provider.issuer]);

async function logIn(page, user) {
  await button(page, 'Sign in').click();
  await page.getByLabel('User').fill(user);
  await button(page, 'Log in').click();
}

async function openDecision() {
  const { json: run } = await service.start('two_gates');
  const page = await newTab();
  await page.goto(`/inbox/${run.run_id}`);
  await logIn(page, 'approver-a');
  await page.getByLabel('Comment').waitFor();
  return page;
}

/** From now on the tab's present token reaches the front door as one that has run out. */
async function expireToken(page) {
  const { authorization } = (await page.waitForRequest('**/v1/**')).headers();
  const expired = `Bearer ${await provider.expiredToken('approver-a')}`;
  await page.route('**/v1/**', (route) => {
    const headers = route.request().headers();
    if (headers.authorization === authorization) headers.authorization = expired;
    return route.continue({ headers });
  });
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
  await expireToken(page);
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
  await expireToken(page);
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
