import { afterAll, beforeAll, expect, test } from 'vitest';
import { Api } from '../harness';
import { launchChromium } from './chromium';
import { REQUESTER, sampleGoal, startExampleStack } from './example-stack';
import {
  actAs,
  button,
  confirm,
  expectAccessible,
  group,
  openAs,
  PHONE,
  region,
  sees,
  seesStatus,
} from './tab';

let browser, stack, sandbox;
beforeAll(async () => {
  browser = await launchChromium();
  ({ stack, sandbox } = await startExampleStack());
});
afterAll(() => Promise.all([browser?.close(), stack?.stop(), sandbox?.close()]));

const start = async (route, goal = sampleGoal(route)) =>
  (await stack.as(REQUESTER).start(route, goal)).json;
const sentTo = (ending) => sandbox.requests.filter(({ url }) => url.endsWith(ending));
const markOf = (page, state) => page.locator(`[data-state="${state}"]`).getAttribute('data-mark');

test('a refund is started from its form, and paid once after two people approve', async () => {
  const page = await openAs(browser, stack, 'Requester');
  await page.getByRole('link', { name: 'Routes' }).click();
  await page.getByRole('link', { name: 'purchase_refund' }).click();
  await page.getByRole('link', { name: 'Start a run' }).click();
  await button(page, 'refunded_after_two_approvals').click();
  await page.getByRole('group', { name: 'Goal' }).locator('input').first().waitFor();
  await button(page, 'Start run').click();
  await sees(page, 'This is for someone else to decide.');
  const runPath = new URL(page.url()).pathname;

  await page.goto('/inbox');
  await actAs(page, 'Approver A');
  const waiting = region(page, 'Waiting for you').getByRole('link', { name: /purchase_refund/ });
  expect(await waiting.innerText()).toMatch(/0 of 2.*Due in 1 d 23 h/s);
  await waiting.click();
  await sees(group(page, 'Goal'), 'receipt-1');
  await sees(region(page, 'What ran'), 'match_purchase');
  await button(group(page, 'Exact request'), 'Show as JSON').click();
  const shown = await group(page, 'Exact request').locator('pre').innerText();
  await page.getByLabel('Comment').fill('The receipt matches.');
  await button(page, 'Approve').click();
  await sees(page, 'You have approved.');
  expect(sentTo('/refunds')).toEqual([]);

  await actAs(page, 'Approver B');
  await sees(region(page, 'Approval at post_refund'), 'approver-a');
  await button(page, 'Approve').click();
  await seesStatus(page, 'Completed');
  await sees(page, 'Nothing waits for you');
  expect(sentTo('/refunds').map(({ body }) => body)).toEqual([shown.replace(/\s/g, '')]);

  await page.goto(runPath);
  const timeline = region(page, 'Timeline');
  await sees(timeline, 'The receipt matches.');
  await timeline.locator('summary', { hasText: 'extract_fields' }).click();
  await sees(timeline, 'To see a system prompt, you need the role');
  await actAs(page, 'Operator');
  await timeline.locator('summary', { hasText: 'extract_fields' }).click();
  await sees(group(timeline, 'Prompt: system'), 'Read the merchant');
  await sees(group(timeline, 'Completion'), 'merchant');
  await sees(timeline, /\d+ in, \d+ out/);
  expect(await markOf(page, 'post_refund')).toBe('done');
});

test('a reviewer rejects a KYC on a phone, and the account is never activated', async () => {
  const run = await start('kyc_onboarding');
  const page = await openAs(browser, stack, 'Approver A', PHONE);
  await page.getByRole('link', { name: /kyc_onboarding/ }).tap();
  await sees(group(page, 'Exact request'), '/applicants/applicant-7/activate');
  await page.getByLabel('Comment').fill('The source of funds is unexplained.');
  await button(page, 'Reject').tap();
  await button(page.getByRole('dialog'), 'Reject').tap();
  await seesStatus(page, 'Rejected');

  expect((await stack.as(REQUESTER).get(`/v1/runs/${run.run_id}`)).json.status).toBe('rejected');
  expect(sentTo('/applicant-7/activate')).toEqual([]);
  await page.getByRole('link', { name: 'Open run' }).tap();
  const taken = page.locator('[data-state="manual_review"] .taken', { hasText: 'reject → reject' });
  await taken.waitFor({ state: 'attached' });
});

test('an operator settles an unknown outcome, and the write is not sent again', async () => {
  const url = '/applicants/applicant-6/activate';
  await new Api(sandbox.url, undefined).post('/sandbox/lose-reply', { url });
  const goal = { applicant_id: 'applicant-6', scan_id: 'passport-6', date_of_birth: '1995-08-30' };
  const run = await start('kyc_onboarding', goal);
  const page = await openAs(browser, stack, 'Operator');
  await sees(page, 'Nothing waits for you');

  await stack.as({ ...REQUESTER, sub: 'approver-a', roles: ['approver'] }).move(run, 'approve');
  await page.getByRole('link', { name: /Unknown outcome/ }).click();
  await sees(group(page, 'Request in doubt'), url);
  await button(page, 'It did not apply: send it again').click();
  await sees(page.getByRole('dialog'), 'may apply it twice');
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  await confirm(page, 'It applied: go on');
  await seesStatus(page, 'Completed');
  expect(sentTo(url)).toHaveLength(1);
});

test('a parent and its child link to each other, and cancelling one ends both', async () => {
  const parent = await start('open_account');
  const page = await openAs(browser, stack, 'Requester');
  await page.goto(`/runs/${parent.run_id}`);
  await page.getByRole('link', { name: /^kyc / }).click();
  await page.getByRole('heading', { name: 'kyc_onboarding' }).waitFor();
  await page.getByRole('link', { name: /^Parent run/ }).click();
  await page.getByRole('heading', { name: 'open_account' }).waitFor();
  await confirm(page, 'Cancel run');
  await seesStatus(page, 'Cancelled');
  await page.getByRole('link', { name: /^kyc / }).click();
  await page.getByRole('heading', { name: 'kyc_onboarding' }).waitFor();
  await seesStatus(page, 'Cancelled');
});

test.each([
  ['in light on a desktop', { colorScheme: 'light' }],
  ['in dark on a phone', { colorScheme: 'dark', ...PHONE }],
])(
  'every page fits the screen and passes axe %s',
  async (_name, options) => {
    const run = await start('kyc_onboarding');
    const page = await openAs(browser, stack, 'Approver A', options);
    for (const [path, text] of [
      ['/inbox', 'kyc_onboarding'],
      [`/inbox/${run.run_id}`, 'doc_intake'],
      [`/runs/${run.run_id}`, 'Needs approval'],
      ['/runs', 'Waiting'],
      ['/runs/no-such-run', 'Could not find the run'],
      ['/routes', 'purchase_refund'],
      ['/routes/purchase_refund', 'Needs approval'],
      ['/routes/purchase_refund/risk', 'you need the role'],
      ['/routes/purchase_refund/versions', 'Version 1'],
      ['/routes/purchase_refund/definition', 'you need the role'],
      ['/routes/purchase_refund/start', 'customer_id'],
    ]) {
      await page.goto(path);
      await sees(page, text);
      await expectAccessible(page);
    }
    expect(await page.title()).toBe('purchase_refund · Interlock');
  },
  300_000,
);

test('a dispute is started from an example, asked about, sent back, and ruled on by webhook', async () => {
  const page = await openAs(browser, stack, 'Requester');
  await page.goto('/routes/card_dispute/start');
  await button(page, 'vague_complaint').click();
  expect(await page.getByLabel('purchase_id').inputValue()).toBe('purchase-7');
  await button(page, 'Start run').click();

  async function answer(question, details) {
    await sees(region(page, 'Question at details'), question);
    await page.getByRole('textbox', { name: 'details' }).fill(details);
    await button(page, 'Answer').click();
    await sees(region(page, 'Review at review'), 'Why you have no move:');
  }
  await answer('What went wrong with this purchase', 'It never came.');
  await sees(page, /provisional on \d/);
  const runId = new URL(page.url()).pathname.split('/').at(-1);

  const analyst = stack.as({ sub: 'analyst-1', human: true, roles: ['dispute-analyst'] });
  const claim = { decision_id: (await analyst.waitFor(runId)).decision.id };
  await analyst.post(`/v1/runs/${runId}/claim`, claim);
  await actAs(page, 'Approver A');
  await sees(region(page, 'Review at review'), /analyst-1, until/);
  await analyst.post(`/v1/runs/${runId}/release`, claim);

  await page.getByRole('textbox', { name: 'question' }).fill('When was it <b>promised</b>?');
  await button(page, 'Ask the customer').click();
  await region(page, 'Question at details').waitFor();
  await actAs(page, 'Requester');
  await answer('When was it <b>promised</b>?', 'In April.');

  await actAs(page, 'Approver A');
  await page.getByLabel('amount').fill('150');
  await page.getByLabel('reason').selectOption({ label: 'undelivered' });
  await button(page, 'Approve').click();
  const wait = region(page, 'Waiting for a signal at ruling');
  await sees(wait, /chargeback_ruled for chargeback-/);
  expect(await wait.innerText()).toMatch(/Due in 44 d.*dispute_withdrawn for dispute-7/s);
  expect(await wait.innerText()).not.toContain('someone else');
  await expectAccessible(page);

  await fetch(`${sandbox.url}/sandbox/rule?dispute_id=dispute-7&award=150`, { method: 'POST' });
  await seesStatus(page, 'Completed');
  await sees(region(page, 'Timeline'), '“chargeback_ruled” by webhook:network');
  await expect.poll(() => markOf(page, 'ruling')).toBe('done');
  expect(await page.locator('[data-state="ruling"]').getAttribute('data-kind')).toBe('wait');
  expect(await markOf(page, 'provisional')).toBe('unvisited');
});
