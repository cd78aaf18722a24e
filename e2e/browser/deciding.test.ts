import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { startStack, startStandIn } from '../harness';
import { launchChromium } from './chromium';
import { applying, DECIDING_ROUTES, png } from './deciding-routes';
import {
  actAs,
  button,
  confirm,
  expectAccessible,
  group,
  loseAnswer,
  openAs,
  PHONE,
  sees,
  seesStatus,
} from './tab';

const DAY_MS = 86_400_000;

let browser, stack, bank;
beforeAll(async () => {
  [browser, bank] = await Promise.all([launchChromium(), startStandIn()]);
  stack = await startStack({
    testClock: true,
    settings: { services: { bank: { url: bank.url } } },
    definitions: DECIDING_ROUTES,
  });
});
afterAll(() => Promise.all([browser?.close(), stack?.stop(), bank?.close()]));
beforeEach(() => {
  bank.reset();
  bank.on('*', {});
});

const approver = (sub) => stack.as({ sub, human: true, roles: ['approver'] });
const operator = () => stack.as({ sub: 'operator', human: true, roles: ['operator'] });
const start = async (route, goal = {}) =>
  (await stack.as({ sub: 'requester', human: true }).start(route, goal)).json;

async function open(persona, run, options?, search = '') {
  const page = await openAs(browser, stack, persona, options);
  await page.goto(`/inbox/${run.run_id}${search}`);
  return page;
}

const hasFocus = (locator) =>
  expect.poll(() => locator.evaluate((element) => element === document.activeElement)).toBe(true);

async function expectOnScreen(page, locator) {
  const isOnScreen = async () => {
    const { y, height } = await locator.boundingBox();
    return y > 0 && y + height <= page.viewportSize().height;
  };
  await expect.poll(isOnScreen).toBe(true);
}

describe('what became of a decision', () => {
  test('a gate that times out or is cancelled after one approval says so, and not that someone decided', async () => {
    const run = await start('reviewed');
    await approver('approver-a').move(run, 'approve');
    const page = await open('Approver B', run);
    await page.getByLabel('Comment').fill('Half a thought');
    await stack.clock.advance(DAY_MS + 1000);
    await sees(page, 'The time for this decision ran out');
    await sees(page, 'Your comment was not kept: Half a thought');
    expect(await page.getByText('Someone else decided').count()).toBe(0);

    const cancelled = await start('reviewed');
    await approver('approver-b').move(cancelled, 'approve');
    await page.goto(`/inbox/${cancelled.run_id}`);
    await sees(page, 'You have approved.');
    await operator().post(`/v1/runs/${cancelled.run_id}/cancel`, {});
    await sees(page, 'The run was asked to cancel');
    await sees(page, 'Your “approve” is in the history, but no longer counts.');
    await expectAccessible(page);
  });

  test('“was recorded” never stands above a new decision, nor for a comment that was dropped', async () => {
    const run = await start('reviewed');
    await approver('approver-b').move(run, 'approve');
    const page = await open('Approver A', run);
    await page.getByLabel('Comment').fill('Checked twice.');
    await button(page, 'Approve').click();
    await sees(page, 'Your “Approve” was for the earlier decision, at first');
    await sees(page, 'Your comment was kept: Checked twice.');
    await sees(page, 'Review at second');
    expect(await page.getByText('was recorded').count()).toBe(0);
    await hasFocus(page.locator('.decision-news'));

    const repeated = await start('reviewed');
    await page.goto(`/inbox/${repeated.run_id}`);
    await page.getByLabel('Comment').fill('From a second tab.');
    await page.route('**/moves*', async (route) => {
      await approver('approver-a').move(repeated, 'approve');
      await route.continue();
    });
    await button(page, 'Approve').click();
    await sees(page, 'this comment was not kept');
    expect(await page.getByText('was recorded').count()).toBe(0);
  });

  test('a move that hangs shows progress, and one whose answer is lost is found to be recorded', async () => {
    const page = await open('Approver A', await start('reviewed'));
    let answer;
    const held = new Promise((resolve) => (answer = resolve));
    await page.route('**/moves*', async (route) => {
      await held;
      await route.fetch();
      await route.abort();
    });
    await button(page, 'Approve').click();
    await sees(page, 'Sending your move…');
    await hasFocus(button(page, 'Approve'));
    answer();
    await sees(page, '“Approve” was recorded');
    await sees(page, '1 of 2');
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test('Reject asks first, and “Leave it as it is” says that the other compensations are still sent', async () => {
    bank.on('POST /refund', { status: 422 }, {});
    const page = await open('Approver A', await start('undone'), PHONE);
    await button(page, 'Reject').click();
    await sees(page.getByRole('dialog'), 'what these steps did is undone: balance, deposit.');
    await button(page, 'Go back').click();
    expect(bank.received('POST /refund')).toEqual([]);
    await confirm(page, 'Reject');
    await bank.waitFor('POST /refund');
    await sees(page, 'Escalation at');

    await actAs(page, 'Operator');
    await button(page, 'Leave it as it is').click();
    await sees(page.getByRole('dialog'), '1 other compensation is still sent (deposit)');
    await button(page.getByRole('dialog'), 'Leave it as it is').click();
    await seesStatus(page, 'Rejected');
    expect(bank.received('POST /refund')).toHaveLength(2);
  });

  test('someone who may not approve is told every reason', async () => {
    const page = await open('Requester', await start('reviewed'));
    await sees(page, 'because you started the run');
    await sees(page, 'The move approve needs the role approver.');
  });
});

describe('working through cases', () => {
  test('a claim survives a lost answer, keeps others out, and is released by its holder or an operator', async () => {
    const run = await start('reviewed');
    const page = await open('Approver A', run, PHONE);
    await loseAnswer(page, '**/claim');
    await button(page, 'Claim').click();
    await sees(page.locator('.claim'), 'Claimed by you');
    expect((await approver('approver-b').move(run, 'approve')).json.code).toBe('CLAIMED');
    await expectAccessible(page);
    await button(page, 'Release').click();
    await button(page, 'Claim').click();
    await button(page, 'Release').waitFor();

    await actAs(page, 'Approver B');
    await sees(page, 'approver-a has claimed this decision');
    expect(await page.locator('.decision').getByRole('button').count()).toBe(0);
    await actAs(page, 'Operator');
    await confirm(page, 'Release');
    await page.locator('.claim').waitFor({ state: 'detached' });
    expect((await approver('approver-b').move(run, 'approve')).status).toBe(200);
  });

  test('“Next case” leads to the most urgent one of the search that nobody else has claimed', async () => {
    const due = (order_id, days) =>
      start('queued', { order_id, due: new Date(Date.now() + days * DAY_MS).toISOString() });
    const [, claimed, urgent, , current] = await Promise.all(
      ['other-1', 'eu-2', 'eu-3', 'eu-4', 'eu-5'].map((order, place) => due(order, 10 + place)),
    );
    await approver('approver-b').post(`/v1/runs/${claimed.run_id}/claim`, {
      decision_id: claimed.decision.id,
    });
    const page = await open('Approver A', current, undefined, '?q=eu-');
    await button(page, 'Approve').click();
    await page.locator('.decision').getByRole('link', { name: 'Next case' }).click();
    await page.waitForURL(`/inbox/${urgent.run_id}?q=eu-`);
  });

  test('a large fan-out is paged with its count, and one approval sends all of it', async () => {
    const rows = Array.from({ length: 125 }, (_, at) => ({ account: `GB-${at + 1}`, amount: 1 }));
    const run = await start('salaries', { rows });
    const page = await open('Approver A', run, PHONE);
    await sees(page, 'Approving lets exactly these 125 requests be sent');
    await button(page, 'Next').click();
    await sees(group(page, 'Exact request 11 of 125'), 'GB-11');
    await page.getByLabel('Go to request').fill('120');
    await button(page, 'Go').click();
    await sees(group(page, 'Exact request 125 of 125'), 'GB-125');
    await expectAccessible(page);
    await button(page, 'Approve').click();
    await seesStatus(page, 'Completed');
    expect(bank.received('POST /pay')).toHaveLength(125);
  });

  test('a shortened receipt is an image, also for one who may not decide, and a page is only a download', async () => {
    const page = '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>';
    const scan = `data:image/svg+xml;name=scan.svg;base64,${btoa(page.padEnd(40_000))}`;
    bank.on('POST /scan', { json: { scan } });
    const receipt = `data:image/png;name=taxi.png;base64,${png(240, 320).toString('base64')}`;
    const run = await start('expense', { amount: 5, receipt });
    for (const persona of ['Approver A', 'Operator']) {
      const tab = await open(persona, run);
      const files = group(tab, 'Files');
      const image = files.getByRole('img', { name: 'taxi.png' });
      await image.waitFor();
      await expect.poll(() => image.evaluate((drawn) => drawn.naturalWidth)).toBe(240);
      const request = await group(tab, 'Exact request').boundingBox();
      expect((await image.boundingBox()).x).toBeGreaterThan(request.x + request.width);
      expect(await tab.getByText('$shortened').count()).toBe(0);

      const [download] = await Promise.all([
        tab.waitForEvent('download'),
        button(files, 'Download scan.svg').click(),
      ]);
      expect(readFileSync(await download.path(), 'utf8').trim()).toBe(page);
      expect(await group(files, 'outputs.scan.scan').locator('img, a').count()).toBe(0);
      await button(group(tab, 'Goal'), 'Show it here').click();
      await group(tab, 'Goal').getByRole('img', { name: 'taxi.png' }).waitFor();
      await expectAccessible(tab);
    }
  });
});

describe('a form', () => {
  const field = (page, name) => page.getByLabel(new RegExp(`^${name}\\*?$`));
  const addLine = (page) => button(group(page, 'lines'), 'Add').click();

  /** Approves, and gives the arguments as the page wrote them. */
  async function approved(page) {
    const [request] = await Promise.all([
      page.waitForRequest('**/moves*'),
      button(page, 'Approve').click(),
    ]);
    await seesStatus(page, 'Completed');
    return /"arguments":(.*)\}$/.exec(request.postData())[1];
  }

  test('sends 10.10 as typed from a field that is a number or a string', async () => {
    const page = await open('Approver A', await start('invoice'));
    await field(page, 'reference').pressSequentially('10.10');
    await field(page, 'order').pressSequentially('10.10');
    expect(await approved(page)).toBe('{"reference":10.10,"order":"10.10"}');
  });

  test('draws a number enum with no type as a choice, and a number or null as one field', async () => {
    const page = await open('Approver A', await start('invoice'));
    await field(page, 'rate').selectOption({ label: '1.10' });
    await field(page, 'term').selectOption({ label: '60' });
    await field(page, 'cap').pressSequentially('7.50');
    expect(await page.getByText(/Option 1|Unsupported/).count()).toBe(0);
    expect(await approved(page)).toBe('{"rate":1.10,"term":60,"cap":7.50}');
  });

  test('leaves out an optional list whose item was removed, and keeps the focus in that list', async () => {
    const page = await open('Approver A', await start('invoice'));
    await addLine(page);
    await hasFocus(field(page, 'amount'));
    await button(page, 'Remove').click();
    await hasFocus(button(group(page, 'lines'), 'Add'));
    expect(await approved(page)).toBe('{}');
  });

  test.each([
    ['a desktop', undefined],
    ['a phone', PHONE],
  ])("gives each of a list's items a wide row that no button covers, on %s", async (_, options) => {
    const page = await open('Approver A', await start('invoice'), options);
    for (const [at, amount] of ['1250.50', '2', '3'].entries()) {
      await addLine(page);
      await field(page, 'amount').nth(at).fill(amount);
    }
    let bottom = -Infinity;
    for (const { y, width, height } of await field(page, 'amount').evaluateAll((inputs) =>
      inputs.map((input) => input.getBoundingClientRect().toJSON()),
    )) {
      expect(width).toBeGreaterThan(220);
      expect(y).toBeGreaterThan(bottom);
      bottom = y + height;
    }
    const second = field(page, 'amount').nth(1);
    await second.click({ position: { x: (await second.boundingBox()).width - 5, y: 10 } });
    await hasFocus(second);
    await button(page, 'Move up').nth(2).click();
    await expectAccessible(page);
    expect(await approved(page)).toBe('{"lines":[{"amount":1250.50},{"amount":3},{"amount":2}]}');
  });

  test('on a phone marks each wrong field in plain words and shows it, also when only the server can tell', async () => {
    const page = await open('Approver A', await start('invoice'), PHONE);
    await field(page, 'currency').fill('euro');
    await field(page, 'fee').fill('0.005');
    await addLine(page);
    await addLine(page);
    await field(page, 'amount').first().fill('1');
    await button(page, 'Approve').click();
    await sees(page, 'currency: This is not in the right form. An example is EUR.');
    await sees(page, 'lines, item 2, amount: This is required.');
    await hasFocus(field(page, 'currency'));
    await expectOnScreen(page, field(page, 'currency'));
    await expectAccessible(page);

    await field(page, 'currency').fill('EUR');
    await field(page, 'amount').last().fill('2');
    expect(await page.locator('[aria-invalid=true]').count()).toBe(0);
    await button(page, 'Approve').click();
    await sees(page, 'Your move was not taken');
    await hasFocus(field(page, 'fee'));
    expect(await field(page, 'fee').getAttribute('aria-invalid')).toBe('true');
    await expectOnScreen(page, page.getByText('This must be a multiple of 0.01.', { exact: true }));
  });

  test('lists every reason why its JSON was refused', async () => {
    const page = await open('Approver A', await start('invoice'));
    await button(page, 'Edit as JSON').click();
    await page.getByLabel('as JSON').fill('{"currency": "euro", "term": 45, "lines": [{}]}');
    await button(page, 'Approve').click();
    await sees(page, 'Your move was not taken');
    await sees(page, 'term: Choose one of the listed values.');
    await sees(page, 'currency: This is not in the right form.');
    await sees(page, 'lines, item 1, amount: This is required.');
  });

  test('takes a file where its schema asks for one', async () => {
    const page = await open('Approver A', await start('invoice'));
    const buffer = png(30, 30);
    await field(page, 'proof').setInputFiles({ name: 'a; b.png', mimeType: 'image/png', buffer });
    await page.getByRole('img', { name: 'a; b.png' }).waitFor();
    expect(JSON.parse(await approved(page))).toEqual({
      proof: `data:image/png;name=a%3B%20b.png;base64,${buffer.toString('base64')}`,
    });
  });

  test("does not send a draft's field that a newer schema no longer shows", async () => {
    await stack.apply(applying('town', 'nickname'));
    const page = await openAs(browser, stack, 'Requester');
    await page.goto('/routes/applying/start');
    await field(page, 'town').fill('Leeds');
    await field(page, 'nickname').fill('Old');
    await stack.apply(applying('town'));
    await page.reload();
    await sees(page, 'Not sent, because this form has no field for it: nickname');
    await field(page, 'town').waitFor();
    const [request] = await Promise.all([
      page.waitForRequest((sent) => sent.method() === 'POST'),
      button(page, 'Start run').click(),
    ]);
    expect(request.postDataJSON().goal).toEqual({ town: 'Leeds' });
  });
});
