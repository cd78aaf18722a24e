import { reservePorts } from '@interlock/dev-stack';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { blocksOf, startStack } from '../harness';
import { startIdentityProvider } from './identity-provider';
import { button } from './tab';
import { TWO_GATES } from './test-routes';

type Provider = Awaited<ReturnType<typeof startIdentityProvider>>;

/** A stack with the manual's sign-in settings, its provider, and the route `two_gates`. */
export async function startOidcStack() {
  const ports = await reservePorts();
  const port = await ports.take();
  const provider = await startIdentityProvider(`http://127.0.0.1:${port}`);
  const auth = { ...parse(blocksOf('console.md', 'yaml')[0]).auth, issuer: provider.issuer };
  const stack = await startStack({ port, settings: { auth } });
  const service = stack.as(await provider.serviceToken('onboarding-service', ['publisher']));
  const applied = await service.post('/v1/apply', { files: [{ path: 'a.yaml', text: TWO_GATES }] });
  expect(applied.status, applied.text).toBe(200);
  const stop = () => Promise.all([stack.stop(), provider.close(), ports.release()]);
  return { provider, stack, service, stop };
}

export async function logIn(page: Page, user: string, start = 'Sign in'): Promise<void> {
  await button(page, start).click();
  await page.getByLabel('User').fill(user);
  await button(page, 'Log in').click();
}

/** From now on the tab's present token reaches the front door as one that has run out. */
export async function expireToken(page: Page, provider: Provider): Promise<void> {
  const { authorization } = (await page.waitForRequest('**/v1/**')).headers();
  const expired = `Bearer ${await provider.expiredToken('approver-a')}`;
  await page.route('**/v1/**', (route) => {
    const headers = route.request().headers();
    if (headers.authorization === authorization) headers.authorization = expired;
    return route.continue({ headers });
  });
}
