import { afterAll, beforeAll, expect, test } from 'vitest';
import { startStack, startStandIn } from '../harness';
import { launchChromium } from './chromium';
import { actAs, button, expectAccessible, openAs, PHONE, region, sees } from './tab';
import { TWO_GATES } from './test-routes';

const SCREENED = `
route: screened
workflow_id: screened
tool_manifest: screened
---
workflow: screened
stages:
  - id: screen
    tool: screen
    branch: { value: outputs.screen.verdict, cases: { cleared: pay }, default: reject }
  - { id: pay, tool: pay, requires_approval: true, gate: { roles: [treasury], approvals: 2 } }
---
manifest: screened
tools: [screen, pay]
---
capability: screen
invoke: { service: bank, url: /screen }
send: [payee]
effect: read
---
capability: pay
invoke: { service: bank, url: /pay }
send: [payee]
controls:
  approval: { roles: [treasury], approvals: 2 }
  after: [{ tool: screen, match: [payee], require: reply.verdict == 'cleared', within: 1d }]
`;

let browser, stack, bank;
beforeAll(async () => {
  [browser, bank] = await Promise.all([launchChromium(), startStandIn()]);
  stack = await startStack({
    settings: {
      services: { bank: { url: bank.url } },
      models: { default: { url: bank.url, name: 'stand-in' } },
    },
    definitions: { 'a.yaml': SCREENED, 'b.yaml': TWO_GATES },
  });
});
afterAll(() => Promise.all([browser?.close(), stack?.stop(), bank?.close()]));

test("an operator reads each of a route's controls, its cases and its documents", async () => {
  const page = await openAs(browser, stack, 'Operator', PHONE);
  await page.goto('/routes/screened');
  const controls = region(page, 'Controls proved');
  await sees(controls, 'No path reaches it without an approval.');
  await sees(controls, 'at least 2 people with the role treasury');
  await sees(
    controls,
    "with the same payee meets “reply.verdict == 'cleared'” and is at most 1 d old",
  );
  await sees(region(page, 'Workflow'), 'cleared');
  await expectAccessible(page);
  await page.getByRole('link', { name: 'Definition' }).click();
  await sees(page, 'workflow screened');
  await expectAccessible(page);
});

test('a requester gets the shape of a route, and is told that the rest needs a role', async () => {
  const page = await openAs(browser, stack, 'Requester');
  await page.goto('/routes/screened');
  await page.locator('[data-state="pay"]').waitFor();
  await sees(region(page, 'Controls'), 'you need the role publisher, operator or auditor');
  expect(await page.locator('main').innerText()).not.toMatch(/cleared|No tool/);
  await page.getByRole('link', { name: 'Definition' }).click();
  await sees(page, "To see this route's documents");
});

test('a retired route says so and has no start form, until a publisher activates it', async () => {
  await stack.as({ sub: 'publisher', roles: ['publisher'] }).post('/v1/routes/two_gates/retire');
  const page = await openAs(browser, stack, 'Requester');
  await page.goto('/routes');
  await sees(page.getByRole('row', { name: /two_gates/ }), 'Retired');
  await page.goto('/routes/two_gates/start');
  await sees(page, 'This route is retired');
  expect(await button(page, 'Start run').count()).toBe(0);

  await actAs(page, 'Operator');
  await page.getByRole('link', { name: 'Versions' }).click();
  await button(page, 'Activate version 1').click();
  await button(page.getByRole('dialog'), 'Activate').click();
  await sees(page, 'Version 1, active');
  await page.getByRole('link', { name: 'Start a run' }).click();
  await button(page, 'Start run').waitFor();
});
