import { readFile } from 'node:fs/promises';
import pLimit from 'p-limit';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startStack, startStandIn, until } from '../harness';
import { launchChromium } from './chromium';
import { LOOK_UP, REFUND, review } from './list-routes';
import { button, expectAccessible, group, loseAnswer, openTab, PHONE, region, sees } from './tab';

const PATIENCE = { timeout: 45_000 };
const HOUR = 3_600_000;
const CASES = 300;
const APPROVER = { sub: 'approver-a', human: true, roles: ['approver'] };
const OPERATOR = { sub: 'user-9', name: 'Duty Operator', human: true, roles: ['operator'] };

let browser, stack, bank, requester, operator;
let refunds;
beforeAll(async () => {
  [browser, bank] = await Promise.all([launchChromium(), startStandIn()]);
  stack = await startStack({
    settings: { services: { bank: { url: bank.url } }, namespaces: { cards: {} } },
    definitions: { 'a.yaml': REFUND, 'b.yaml': review(), 'c.yaml': LOOK_UP },
  });
  requester = stack.as({ sub: 'user-17', name: 'Branch Teller', human: true });
  operator = stack.as(OPERATOR);
  // Neither the newest nor the oldest is the most urgent.
  const hoursLeft = (n) => (n === 150 ? 2 : 10 + n);
  refunds = await pLimit(8).map(Array.from({ length: CASES }), async (_, n) => {
    const due = new Date(Date.now() + hoursLeft(n) * HOUR).toISOString();
    return (await requester.start('refund', { order: `ord-${1000 + n}`, due })).json;
  });
});
afterAll(() => Promise.all([browser?.close(), stack?.stop(), bank?.close()]));

/** Signs in as `interlock dev` does, but as any identity and straight at the page. */
async function open(identity, path, options?) {
  const token = await stack.token(identity);
  const personas = JSON.stringify([{ label: identity.sub, sub: identity.sub, token }]);
  const page = await openTab(browser, [stack.url], options);
  await page.goto(`${path}#dev=${Buffer.from(personas).toString('base64url')}`);
  return page;
}
const cases = (page) => region(page, 'Waiting for you').getByRole('listitem');
const rows = (page) => page.locator('tbody tr');
const hasCount = (locator, count) => expect.poll(() => locator.count(), PATIENCE).toBe(count);
const statusOf = async ({ run_id: id }) => (await operator.waitFor(id)).status;

describe('the inbox', () => {
  test('on a phone, the most urgent case is first and its row says what it is about', async () => {
    const urgent = refunds[150];
    await stack.as({ ...APPROVER, sub: 'approver-b' }).move(urgent, 'approve');
    await stack
      .as(APPROVER)
      .post(`/v1/runs/${urgent.run_id}/claim`, { decision_id: urgent.decision.id });
    const page = await open(APPROVER, '/inbox', PHONE);
    await hasCount(cases(page), 25);
    const [first, second] = await cases(page).allInnerTexts();
    for (const part of [
      'refund',
      'order ord-1150',
      'pay → post_refund',
      'Branch Teller (user-17)',
    ]) {
      expect(first).toContain(part);
    }
    expect(first).toMatch(/1 of 2.*Claimed by you.*Due in 1 h/s);
    expect(second).toContain('ord-1000');
    await expectAccessible(page);
  });

  test('a search and a filter find one case among 300, and stay through opening it and a reload', async () => {
    const page = await open(APPROVER, '/inbox');
    await page.getByLabel('Search').pressSequentially('ORD-128');
    await hasCount(cases(page), 10);
    await button(page, 'Filters').click();
    await page.getByLabel('Route', { exact: true }).selectOption('refund');
    await cases(page).filter({ hasText: 'ord-1287' }).click();
    await page.waitForURL(`/inbox/${refunds[287].run_id}?q=ORD-128&route_id=refund`);
    await page.reload();
    await button(page, 'Approve').waitFor();
    await hasCount(cases(page), 10);
    expect(await page.getByLabel('Search').inputValue()).toBe('ORD-128');
    await expectAccessible(page);

    await page.getByRole('link', { name: 'Next case' }).click();
    await page.waitForURL(`/inbox/${refunds[288].run_id}?q=ORD-128&route_id=refund`);

    await button(page, 'Filters 1').click();
    await page.getByLabel('Waits for').selectOption('Question');
    await sees(page, 'No case matches');
    await page.getByRole('link', { name: 'Clear the filters' }).click();
    await hasCount(cases(page), 25);
    expect(await page.getByLabel('Search').inputValue()).toBe('');
  });

  test('on a phone, a case is found by its id as a page shows it, and says which case it is', async () => {
    const { json: run } = await requester.start('refund', {
      order: 'late-1',
      due: new Date(Date.now() + 999 * HOUR).toISOString(),
    });
    const page = await open(APPROVER, `/inbox/${run.run_id}`, PHONE);
    await sees(page.locator('.opened .run-keys'), 'late-1');
    await button(page, 'Approve').click();
    await sees(page, 'was recorded');
    await stack.as({ ...APPROVER, sub: 'approver-b' }).move(run, 'reject');
    await sees(page, 'Someone else decided after your vote');
    await expectAccessible(page);

    const id = await page.getByRole('link', { name: 'Open run' }).locator('code').innerText();
    await page.getByRole('link', { name: 'Runs', exact: true }).click();
    await hasCount(rows(page).filter({ hasText: 'ord-1299' }), 1);
    await page.getByLabel('Search').fill(id);
    await hasCount(rows(page), 1);
    await sees(rows(page), 'late-1');
    await expectAccessible(page);
  });

  test('with 300 rows loaded, it makes one request for each 3 s', async () => {
    const page = await open(APPROVER, '/inbox');
    await hasCount(cases(page), 25);
    await page.clock.install();
    await page.reload();
    for (const count of [225, CASES]) {
      await button(page, 'Show more').click();
      await hasCount(cases(page), count);
    }
    let requests = 0;
    let unanswered = 0;
    page.on('request', (request) => {
      if (request.url().includes('/v1/')) [requests, unanswered] = [requests + 1, unanswered + 1];
    });
    page.on('requestfinished', (request) => request.url().includes('/v1/') && (unanswered -= 1));
    await page.clock.pauseAt(await page.evaluate(() => Date.now() + 1000));
    for (let second = 0; second < 18; second += 1) {
      await page.clock.runFor(1000);
      await expect.poll(() => unanswered, PATIENCE).toBeLessThanOrEqual(0);
    }
    expect(requests).toBeGreaterThan(0);
    expect(requests).toBeLessThanOrEqual(6);
  });
});

describe('the list of runs', () => {
  test('on a phone, rows differ by their keys, and "All runs" keeps the search', async () => {
    const page = await open(OPERATOR, '/runs?q=ord-101&sort=deadline', PHONE);
    await hasCount(rows(page), 10);
    expect(await rows(page).first().innerText()).toContain('order ord-1010');
    await expectAccessible(page);
    await rows(page).first().getByRole('link').click();
    await page.waitForURL(`/runs/${refunds[10].run_id}`);
    await page.reload();
    await page.getByRole('link', { name: 'All runs' }).click();
    await page.waitForURL('/runs?q=ord-101&sort=deadline');
  });

  test('each filter narrows it, and a time is typed in the local zone', async () => {
    bank.on('POST /accounts', { status: 503 });
    const { json: failed } = await requester.start('look_up', { account_id: 'only-1' });
    const page = await open(OPERATOR, '/runs?q=only-', { timezoneId: 'Asia/Tokyo' });
    await sees(rows(page), 'Branch Teller (user-17)');
    await button(page, 'Filters').click();
    const filters = [
      ['Step', 'state', 'read', 'pay'],
      ['Error code', 'error', 'HTTP_503', 'HTTP_500'],
      ['Version', 'route_version', '1', '2'],
      ['Started since', 'since', '2020-01-01T09:00', '2099-01-01T09:00'],
      ['Started before', 'until', '2099-01-01T09:00', '2020-01-01T09:00'],
    ];
    for (const [label, name, matching, other] of filters) {
      await page.getByLabel(label, { exact: true }).fill(other);
      await sees(page, 'No run matches');
      await page.getByLabel(label, { exact: true }).fill(matching);
      await page.locator(`a[href$="${failed.run_id}"]`).waitFor();
      expect(new URL(page.url()).searchParams.has(name)).toBe(true);
    }
    expect(new URL(page.url()).searchParams.get('since')).toBe('2020-01-01T00:00:00.000Z');
    await expectAccessible(page);
    await page.getByLabel('Warning').selectOption('With one');
    await sees(page, 'No run matches');
  });

  test('an address that was edited by hand gives no raw error', async () => {
    const page = await open(OPERATOR, '/runs?status=Waiting');
    await hasCount(rows(page), 25);
    expect(await page.getByLabel('Status').inputValue()).toBe('waiting');
    await page.goto('/runs?status=broken&since=yesterday&q=ord-1001');
    await sees(page, 'status cannot be “broken”');
    await sees(page, 'since cannot be “yesterday”');
    await hasCount(rows(page), 1);
    await page.goto('/runs?page_token=nonsense');
    await sees(page, 'This address is not understood');
    await page.goto('/batches/nonsense');
    await sees(page, 'Could not find the batch');
  });

  test("a list names a run's initiator until the run is erased", async () => {
    bank.on('POST /accounts', {});
    const { json: run } = await requester.start('look_up', { account_id: 'erased-1' });
    const listed = async () => (await operator.get(`/v1/runs?q=${run.run_id}`)).json.runs[0];
    expect((await listed()).people).toEqual([{ sub: 'user-17', name: 'Branch Teller' }]);
    expect((await operator.post(`/v1/runs/${run.run_id}/erase`)).status).toBe(200);
    expect(await listed()).not.toHaveProperty('people');
    const [row] = await stack.query('SELECT r::text FROM runtime.runs r WHERE id = $1', [
      run.run_id,
    ]);
    expect(row.r).not.toContain('Branch Teller');
  });
});

describe('batches', () => {
  const startAll = (route, field, ids) =>
    pLimit(1).map(ids, async (id) => (await requester.start(route, { [field]: id })).json);
  const tick = (page, run) =>
    page.getByLabel(`Select run ${run.run_id.slice(0, 13)}…${run.run_id.slice(-4)}`).check();
  const dialog = (page) => page.getByRole('dialog');

  test('ticked runs are previewed with the reason for each skip, and only they are resumed', async () => {
    bank.on('POST /accounts', { status: 503 }, { status: 503 }, {});
    const [ticked, left, ended] = await startAll('look_up', 'account_id', ['r-1', 'r-2', 'r-3']);
    const page = await open(OPERATOR, '/runs?q=r-');
    await tick(page, ticked);
    await tick(page, ended);
    await button(page, 'Resume…').click();
    await sees(dialog(page), 'Would resume 1 of 2 runs');
    await sees(dialog(page), 'It has ended as completed');
    await expectAccessible(page);
    expect(await statusOf(ticked)).toBe('failed');

    await button(dialog(page), 'Resume 1 run').click();
    await sees(page, 'Resumed 1 of 2 runs');
    await region(page, 'Skipped runs').locator(`a[href$="${ended.run_id}"]`).waitFor();
    await expectAccessible(page);
    expect([await statusOf(ticked), await statusOf(left)]).toEqual(['completed', 'failed']);
    await page.getByRole('link', { name: 'All batches' }).click();
    await sees(rows(page).first(), 'Resumed 1 of 2 runs');
    await expectAccessible(page);
  });

  test('all that match leaves out a run started after the preview, and a lost answer starts one batch', async () => {
    const [first, second] = await startAll('review', 'case_id', ['c-1', 'c-2']);
    const page = await open(OPERATOR, '/runs?q=c-');
    await tick(page, first);
    await button(page, 'Select all that match').click();
    await button(page, 'Cancel…').click();
    await sees(dialog(page), 'Would cancel 2 of 2 runs');
    const [late] = await startAll('review', 'case_id', ['c-3']);
    await loseAnswer(page, '**/v1/batches');
    await button(dialog(page), 'Cancel 2 runs').click();
    await sees(page, 'Asked to cancel 2 of 2 runs');

    expect([await statusOf(second), await statusOf(late)]).toEqual(['cancelled', 'waiting']);
    const { batches } = (await operator.get('/v1/batches')).json;
    expect(batches.filter((batch) => batch.action === 'cancel' && !batch.dry_run)).toHaveLength(1);
  });

  test('an upgrade takes ticked runs to the version that is active now', async () => {
    const [run] = await startAll('review', 'case_id', ['u-1']);
    const page = await open(OPERATOR, '/runs?q=u-');
    await tick(page, run);
    await stack.apply(review('A second version.'));
    await button(page, 'Upgrade…').click();
    await sees(dialog(page), 'Upgrade 1 run to version 2?');
    await button(dialog(page), 'Upgrade 1 run').click();
    await sees(page, 'Upgraded 1 of 1 run');
    expect((await operator.waitFor(run.run_id)).route_version).toBe(2);
  });

  test('a batch is stopped from its page, which says who stopped it and what was not reached', async () => {
    // The batch cannot record its first outcomes until the lock is released.
    await stack.query(`CREATE FUNCTION public.await_lock() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END'`);
    await stack.query(`CREATE TRIGGER await_lock BEFORE UPDATE ON runtime.batch_items
      EXECUTE FUNCTION public.await_lock()`);
    const holder = new pg.Client(stack.databaseUrl);
    await holder.connect();
    onTestFinished(() => holder.end());
    await holder.query('BEGIN; SELECT pg_advisory_xact_lock(7)');
    const { json: batch } = await operator.post('/v1/batches', {
      action: 'cancel',
      filter: { route_id: 'refund' },
      dry_run: true,
    });
    // A batch that is stopped before its first turn ends at once, and is never seen stopping.
    const blocked = `SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = 7 AND NOT granted`;
    await until(async () => (await stack.query(blocked)).length > 0);
    const page = await open(OPERATOR, `/batches/${batch.batch_id}`);
    await button(page, 'Stop the batch').click();
    await sees(page, 'Stopping');
    await holder.query('ROLLBACK');
    await sees(page, 'not reached');
    await sees(page.locator('.facts'), /Stopped by\s*Duty Operator \(user-9\)/);
  });

  test('someone who is no operator gets no boxes to tick', async () => {
    const page = await open(APPROVER, '/runs');
    await hasCount(rows(page), 25);
    expect(await page.getByRole('checkbox').count()).toBe(0);
  });
});

describe('namespaces', () => {
  const MEMO = 'x'.repeat(100_000);
  let inCards;
  beforeAll(async () => {
    const member = stack.as({ sub: 'card-team', roles: ['cards/publisher'] });
    const files = [{ path: 'a.yaml', text: review() }];
    await member.post('/v1/apply?namespace=cards', { files });
    const body = { route_id: 'review', goal: { case_id: 'card-1', memo: MEMO } };
    inCards = (await member.post('/v1/runs?namespace=cards', body)).json;
  });

  const openWith = (roles, path) => open({ sub: 'analyst', human: true, roles }, path);

  test('the switcher puts the namespace in the address, where links, reloads and downloads keep it', async () => {
    const page = await openWith(['approver', 'cards/approver'], '/inbox');
    await hasCount(cases(page), 25);
    await page.getByLabel('Namespace').selectOption('cards');
    await page.waitForURL('/ns/cards/inbox');
    await hasCount(cases(page), 1);
    await cases(page).click();
    await page.waitForURL(`/ns/cards/inbox/${inCards.run_id}`);
    await page.reload();
    const download = page.waitForEvent('download');
    await button(group(page, 'Goal'), 'Download it whole').click();
    expect(await readFile(await (await download).path(), 'utf8')).toContain(MEMO);
    await expectAccessible(page);

    await page.goto(`/runs/${inCards.run_id}`);
    await sees(page, 'Could not find the run');
    await page.goto('/ns/loans/inbox');
    await sees(page, 'There is no namespace “loans”');
  });

  test('a draft stays in its namespace, though the other has a route of the same name', async () => {
    const page = await openWith(['approver', 'cards/approver'], '/routes/review/start');
    await page.getByLabel('case_id').fill('Typed in default');
    await page.goto('/ns/cards/routes/review/start');
    expect(await page.getByLabel('case_id').inputValue()).toBe('');
    await page.goto('/routes/review/start');
    expect(await page.getByLabel('case_id').inputValue()).toBe('Typed in default');
  });

  test('someone who is not in default is taken to their own namespace', async () => {
    const page = await openWith(['cards/approver'], '/runs?q=card');
    await page.waitForURL('/ns/cards/runs?q=card');
    await sees(rows(page), 'card-1');
  });
});

test('after a restore of the database, each page says that writes are held', async () => {
  await stack.query('UPDATE runtime.identity SET declared = true');
  await expect.poll(async () => (await operator.get('/v1/hold')).json.held, PATIENCE).toBe(true);
  const page = await open(APPROVER, '/inbox', PHONE);
  await sees(page, 'The database was restored');
  await expectAccessible(page);
  await page.getByRole('link', { name: 'Show the held runs' }).click();
  await page.waitForURL('/runs?error=HELD_AFTER_RESTORE');
  await sees(page, 'The database was restored');
});
