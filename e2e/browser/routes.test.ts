import { afterAll, beforeAll, expect, test } from 'vitest';
import { completion, startStack, startStandIn } from '../harness';
import { launchChromium } from './chromium';
import { chat, credit, NIGHTLY, ORDER, shipping, tool, TWO_WAYS } from './route-definitions';
import {
  actAs,
  button,
  confirm,
  expectAccessible,
  group,
  loseAnswer,
  openAs,
  PHONE,
  region,
  sees,
} from './tab';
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
      models: {
        default: { url: bank.url, name: 'stand-in', price: { input: 1000, output: 2000 } },
      },
    },
    definitions: {
      'a.yaml': SCREENED,
      'b.yaml': TWO_GATES,
      'c.yaml': TWO_WAYS,
      'd.yaml': shipping('By post.'),
      'e.yaml': ORDER,
      'f.yaml': credit(false) + tool('post_credit') + tool('post_bonus'),
      'g.yaml': chat('Answer.'),
      'h.yaml': NIGHTLY,
    },
  });
  bank.on('*', ({ path }) => (path === '/chat/completions' ? completion('Yes.') : { json: {} }));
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

const owner = () =>
  stack.as({
    sub: 'owner',
    name: 'Route Owner',
    human: true,
    roles: ['publisher', 'operator', 'control-owner'],
  });
const publish = async (text, options = {}) => {
  const reply = await owner().post('/v1/apply', { files: [{ path: 'a.yaml', text }], ...options });
  expect(reply.status, reply.text).toBe(200);
};
const runsOf = async (route) => (await owner().get(`/v1/runs?route_id=${route}`)).json.runs;
const box = (page, state) => page.locator(`[data-state="${state}"]`);
const write = (page, name) =>
  region(page, 'Writes').getByRole('listitem').filter({ hasText: name });

async function open(path, persona = 'Operator', options?) {
  const page = await openAs(browser, stack, persona, options);
  await page.goto(path);
  return page;
}

test('two ways to one payment are drawn apart, and only one has an approval', async () => {
  const page = await open('/routes/two_ways');
  const graph = region(page, 'Workflow');
  await sees(graph, 'large (needs approval)');
  expect(await graph.locator('.react-flow__edge-text').allTextContents()).toContain('small');
  expect(await box(page, 'paying').getByLabel('Needs approval').count()).toBe(0);
  expect(await box(page, 'paying').locator('.note').allInnerTexts()).toEqual([
    'large: transfer',
    '2 × treasury',
    'small: transfer',
    'No approval',
  ]);
  await page.getByRole('link', { name: 'Risk' }).click();
  await sees(write(page, 'step large'), '2 people with the role treasury');
  await sees(write(page, 'step small'), 'A path with no approval: paying [small]');
});

test("a route shows its compensation and its child's payment, and tells writes from reads", async () => {
  const page = await open('/routes/order', 'Operator', { ...PHONE, colorScheme: 'dark' });
  await sees(box(page, 'charge'), 'Undone by refund_card');
  expect(await box(page, 'charge').getByLabel('Writes').count()).toBe(1);
  expect(await box(page, 'stock').getByLabel('Reads').count()).toBe(1);
  expect(await box(page, 'review').innerText()).toContain('2 × clerk, later lead');
  await expectAccessible(page);

  await page.getByRole('link', { name: 'Risk' }).click();
  await sees(write(page, 'refund_card'), 'To undo the step charge.');
  await sees(write(page, 'buy_postage'), 'In the child shipping v1, started by order.');
  await sees(write(page, 'buy_postage'), 'No approval');
  expect(await region(page, 'Writes').locator('h3').allInnerTexts()).toEqual([
    'charge_card',
    'refund_card',
    'buy_postage',
  ]);
  await expectAccessible(page);
});

test('a control that is added later is shown, and an old version says each way it breaks it', async () => {
  await publish(credit(true));
  const controls = 'controls: { approval: true }';
  await publish(tool('post_credit', controls) + tool('post_bonus', controls));
  const page = await open('/routes/credit');
  await sees(region(page, 'Controls proved'), 'No path reaches it without an approval.');

  await page.goto('/routes/credit/risk?version=1');
  await sees(page, "Version 1 does not keep today's controls");
  await sees(write(page, 'post_credit'), 'Controls not kept');
  await expectAccessible(page);
  await page.getByRole('link', { name: 'Versions' }).click();
  await button(page, 'Activate version 1').click();
  await sees(page.getByRole('dialog'), 'so it will be refused');
  await button(page.getByRole('dialog'), 'Activate').click();
  await sees(page.getByRole('alert'), '"post_credit" can be called without an approval');
  await sees(page.getByRole('alert'), '"post_bonus" can be called without an approval');
});

test('someone who may not activate or start is told what they lack', async () => {
  const page = await open('/routes/credit/versions', 'Requester');
  await sees(page, 'To activate a version or give it a share, you need the role publisher.');
  await publish(
    '{ route: locked, required_claims: [vault], stages: [{ id: g, type: human_gate }] }',
  );
  await page.route('**/v1/me', async (route) => {
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), claims: [] } });
  });
  await page.goto('/routes/locked/start');
  await sees(page, 'Starting it takes the claim vault');
  expect(await button(page, 'Start run').isDisabled()).toBe(true);
});

test('rolling a child back names the parent that goes on, and compares with what was live', async () => {
  await publish(shipping('By courier.'));
  const page = await open('/routes/shipping/versions');
  await sees(page, 'Version 2, active');
  await publish(`${shipping('By drone.')}\n---\n${ORDER}`);
  await sees(page, 'Version 3, active');

  await loseAnswer(page, '**/activate');
  await button(page, 'Activate version 1').click();
  await sees(page.getByRole('dialog'), 'order v2 goes on starting version 3.');
  await button(page.getByRole('dialog'), 'Activate').click();
  await sees(page, 'Version 1 was activated');
  await sees(page, 'Some parents start another version');
  await sees(page.locator('del'), 'By drone.');
  await sees(page.locator('ins'), 'By post.');
  await sees(region(page, 'History of activations'), 'Activated version 1, in place of version 3');
  await sees(region(page, 'History of activations'), 'Route Owner (owner)');
  await sees(region(page, 'Versions'), 'Route Owner (owner)');
  expect(await page.getByRole('alert').count()).toBe(0);
  await expectAccessible(page);
});

test('a session goes on after a new version, and a start whose answer is lost is found', async () => {
  const page = await open('/routes/chat/start', 'Requester');
  async function turn(version) {
    await sees(page, `Version ${version}, active`);
    // The goal's fields load after the page, and a start before that is refused.
    await page.getByLabel(/question/i).waitFor();
    await page.getByLabel('Session id').fill('case-1');
    await button(page, 'Start run').click();
    await page.waitForURL('/runs/*');
    await owner().waitFor(new URL(page.url()).pathname.split('/').at(-1));
  }
  await turn(1);
  await publish(chat('Answer briefly.'));
  await page.goto('/routes/chat/start');
  await loseAnswer(page, '**/v1/runs?wait=*');
  await turn(2);
  expect(await runsOf('chat')).toMatchObject([{ route_version: 1 }, { route_version: 1 }]);
});

test('an owner gives a version a share, compares it in charts and tables, and completes it', async () => {
  await publish(chat('Answer kindly.'), { activate: false });
  const page = await open('/routes/chat/versions');
  const route = async () => (await owner().get('/v1/routes/chat')).json;
  async function giveShare(share) {
    await page.getByLabel('Share, in %').fill(share);
    await confirm(page, 'Set the share');
    await sees(page, `Version 3 takes ${share}% of new starts`);
  }
  await giveShare('5');
  await confirm(page, 'Roll back');
  await sees(page, 'Version 2 takes all new starts.');
  await giveShare('25');
  expect((await route()).rollout).toEqual({ version: 3, share: 25 });
  for (const version of [2, 3, 3, 3]) await owner().start('chat', {}, { route_version: version });

  await page.getByRole('link', { name: 'Statistics' }).click();
  await sees(page.getByRole('row', { name: /^v3/ }), '3 (100%)');
  await expect.poll(() => region(page, 'Volume').locator('.recharts-bar').count()).toBe(3);
  await expectAccessible(page);
  await button(region(page, 'Cost'), 'Show as a table').click();
  const costs = await group(page, 'Cost, as a table').locator('tr:last-child td').allInnerTexts();
  expect(Number(costs.at(-1))).toBe(0.06);

  await page.getByRole('link', { name: 'Versions' }).click();
  await button(page, 'Complete the rollout').click();
  await button(page.getByRole('dialog'), 'Activate').click();
  await sees(page, 'Version 3 takes all new starts.');
  expect(await route()).toMatchObject({ active_version: 3, standing: 'active' });
});

test('the runs at a step are counted on the graph, and the count leads to those runs', async () => {
  for (const amount of [500, 600, 5]) await owner().start('two_ways', { amount });
  const page = await open('/routes/two_ways');
  await box(page, 'paying').getByRole('link', { name: '2 waiting at paying' }).click();
  await page.waitForURL('/runs?route_id=two_ways&route_version=1&state=paying&status=waiting');
  await expect.poll(() => page.locator('tbody tr').count(), { timeout: 30_000 }).toBe(2);

  await page.goto('/routes/two_ways/statistics');
  await sees(page.getByRole('row', { name: /^v1/ }), '1 (100%)');
});

test('an operator pauses, triggers and resumes a schedule, and a lost answer starts one run', async () => {
  const page = await open('/routes');
  const schedule = group(page, 'nightly');
  await button(schedule, 'Pause').click();
  await sees(schedule, 'Paused by operator');
  await loseAnswer(page, '**/trigger*');
  await confirm(page, 'Run now');
  await sees(schedule, 'A run has started');
  expect(await runsOf('two_gates')).toMatchObject([{ initiator: 'schedule:nightly' }]);
  await button(schedule, 'Resume').click();
  await sees(schedule, 'Next tick');
  await expectAccessible(page);
});
