// The unfinished runs of release 0.1.0 go on under today's rules.
import { verifyExport } from '@interlock/history';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { completion } from '../harness';
import { approver, AUDITOR, OPERATOR, TELLER } from './cast';
import { type Opened, openFixture, testimonyIn, useDatabases } from './fixture';
import { senior } from './recording/scene';
import { eventTypes } from './world';

const RECORDING = '0.1.0-full';
const IBAN = 'DE89370400440532013000';
const { runs } = testimonyIn(RECORDING);
const newDatabase = useDatabases();
let opened: Opened;

beforeAll(async () => void (opened = await openFixture(RECORDING, await newDatabase('upgraded'))));
afterAll(() => opened?.close());

const rested = (name: string) => opened.stack.as(OPERATOR).waitFor(runs[name].id);

/** Gives the run as it then stands, with `refusal` if the move was refused. */
async function move(name: string, move: string, by: any = approver('a'), args?: object) {
  const { json } = await opened.stack.as(by).move(await rested(name), move, { arguments: args });
  return { ...(await rested(name)), refusal: json.code };
}

const resume = async (name: string) =>
  (await opened.stack.as(OPERATOR).post(`/v1/runs/${runs[name].id}/resume`)).json;

const keyOf = ({ headers }) => String(headers['idempotency-key']);

/** What the bank has got from a run since the upgrade. */
const sentBy = (name: string) =>
  opened.bank.requests.filter((request) => keyOf(request).startsWith(runs[name].id));
const bodiesOf = (name: string) => sentBy(name).map(({ json }) => json);

/** The last call that the release made for a run. */
const lastCallOf = (name: string) =>
  JSON.parse(runs[name].timeline).entries.findLast(({ type }) => type === 'call_sent');

const COMPLETED = { status: 'completed' };

describe('approvals', () => {
  test('a vote with a form becomes the proposal, and another amount starts the count again', async () => {
    const name = 'one of two forms';
    expect((await rested(name)).decision.proposal).toMatchObject({ arguments: { amount: 10 } });
    const { refusal, decision } = await move(name, 'approve', approver('b'), { amount: 9999 });
    expect(refusal).toBe('DECISION_CLOSED');
    expect(decision).toMatchObject({
      approved_by: ['approver-a'],
      request: { body: { amount: 10 } },
    });
    const other = await move(name, 'approve', approver('b'), { amount: 9999 });
    expect(other.decision.approved_by).toEqual(['approver-b']);
    expect(sentBy(name)).toEqual([]);
    expect(await move(name, 'approve', approver('c'))).toMatchObject(COMPLETED);
    expect(bodiesOf(name)).toMatchObject([{ amount: 9999 }]);
  });

  test('a vote for a request that is built as before still counts', async () => {
    expect(await move('second turn', 'approve', approver('b'))).toMatchObject(COMPLETED);
    const { request } = JSON.parse(runs['second turn'].view).decision;
    expect(bodiesOf('second turn')).toEqual([request.body]);
  });

  test.each([
    ['unknown after seniors', 'retry', OPERATOR],
    ['approved call refused', 'retry', TELLER],
    ['resend at a weaker gate', 'approve', approver('a')],
    ['query to approve', 'approve', approver('a')],
  ])('the run "%s" sends nothing until two seniors approve', async (name, first, by) => {
    const { decision } = await move(name, first, by);
    expect(decision).toMatchObject({ reason: 'approval', roles: ['senior'], approvals_needed: 2 });
    expect((await move(name, 'approve', senior('a'))).refusal).toBeDefined();
    await move(name, 'approve', senior('x'));
    expect(sentBy(name)).toEqual([]);
    expect(await move(name, 'approve', senior('y'))).toMatchObject(COMPLETED);
    expect(sentBy(name)).toHaveLength(1);
  });

  test("the agent cannot resend a person's call unapproved", async () => {
    const name = 'human call refused';
    expect((await move(name, 'retry', TELLER)).decision.reason).toBe('approval');
    expect(sentBy(name)).toEqual([]);
    expect(await move(name, 'approve')).toMatchObject(COMPLETED);
  });

  test('a call that people were never shown is shown before it leaves', async () => {
    const name = 'human call unseen';
    const { decision, refusal } = await move(name, 'send');
    expect(refusal).toBe('DECISION_CLOSED');
    expect(sentBy(name)).toEqual([]);
    await move(name, 'send');
    expect(bodiesOf(name)).toEqual([decision.request.body]);
  });
});

describe('data', () => {
  test('a mask in a request that waits for approval is never sent', async () => {
    const run = await move('mask to approve', 'approve');
    expect(run.error).toMatchObject({ step: 'pay' });
    expect(sentBy('mask to approve')).toEqual([]);
  });

  test('a value that one capability redacts no longer goes to another', async () => {
    expect(await move('card number to leak', 'approve')).toMatchObject(COMPLETED);
    expect(bodiesOf('card number to leak')).toEqual([{ notes: ['{"balance":10.10}'] }]);
  });

  test('a redacted value goes where it is named, and a private one stays from the initiator', async () => {
    const name = 'redacted and waiting';
    expect(await move(name, 'approve')).toMatchObject(COMPLETED);
    expect(bodiesOf(name)).toMatchObject([{ iban: IBAN, of: 10.1 }]);
    const { text } = await opened.stack.as(TELLER).get(`/v1/runs/${runs[name].id}/timeline`);
    expect(text).not.toContain('10.10');
  });

  test.each([
    ['fields to leak', 'fields leaked'],
    ['null to test', 'null tested'],
    ['list to prompt', 'list in each prompt'],
  ])('the stored plan of "%s" builds the bodies and prompts that it did', async (name, twin) => {
    await move(name, 'approve');
    const requestsIn = ({ entries }) => entries.flatMap(({ request }) => request ?? []).slice(0, 3);
    const { json } = await opened.stack.as(AUDITOR).get(`/v1/runs/${runs[name].id}/timeline`);
    const [now, then] = [json, JSON.parse(runs[twin].timeline)].map((timeline) =>
      requestsIn(timeline).filter(({ tool, step }) => tool !== 'hold' && step !== 'respond'),
    );
    expect(now).toEqual(then);
  });
});

describe('expressions', () => {
  test.each(['amount to misread', 'bad date to approve'])(
    'the run "%s" fails, and pays nothing',
    async (name) => {
      expect((await move(name, 'approve')).error.code).toBe('EXPRESSION_FAILED');
      expect(sentBy(name)).toEqual([]);
    },
  );

  test('a request that is now built differently is approved again', async () => {
    const name = '1970 to approve';
    const { refusal, decision } = await move(name, 'approve');
    expect(refusal).toBe('DECISION_CLOSED');
    expect(decision.request.body).toMatchObject({ since: '2026-01-01T00:00:00Z', half: 'a😀' });
    await move(name, 'approve');
    expect(bodiesOf(name)).toEqual([decision.request.body]);
  });

  test('a run that failed on rounding can be resumed', async () => {
    expect(await resume('rounding failed')).toMatchObject(COMPLETED);
    expect(bodiesOf('rounding failed')).toMatchObject([{ net: 84.03 }]);
  });
});

describe('failures', () => {
  test('a repaired batch pays only the item that failed', async () => {
    expect(await move('batch to repair', 'approve')).toMatchObject(COMPLETED);
    expect(bodiesOf('batch to repair')).toMatchObject([{ payee: 'C' }]);
  });

  test('a refused call is resumed under a new key, and an unknown one resent under its own', async () => {
    expect(await resume('failed')).toMatchObject(COMPLETED);
    expect(sentBy('failed').map(keyOf)).toEqual([`${lastCallOf('failed').idempotency_key}:r1`]);
    const unknown = 'outcome unknown';
    expect(await move(unknown, 'retry', OPERATOR)).toMatchObject(COMPLETED);
    expect(sentBy(unknown).map(keyOf)).toEqual([lastCallOf(unknown).idempotency_key]);
  });

  test('a read in flight is sent again, and a write in flight is not', async () => {
    for (const name of ['read in flight', 'prompt in flight']) {
      expect(await rested(name)).toMatchObject(COMPLETED);
    }
    for (const name of ['write in flight', 'batch in flight']) {
      expect((await rested(name)).decision.reason).toBe('outcome_unknown');
      expect(await move(name, 'confirm_done', OPERATOR)).toMatchObject(COMPLETED);
    }
    expect(sentBy('write in flight')).toEqual([]);
    expect(bodiesOf('batch in flight')).toMatchObject([{ payee: 'C' }]);
  });

  test('a run that was told to wait for decades waits no longer', async () => {
    expect(await rested('asleep for decades')).toMatchObject({ status: 'failed' });
  });

  test('a compensation that the release built is sent as it was built', async () => {
    const name = 'owing a compensation';
    expect((await move(name, 'reject')).status).toBe('rejected');
    expect(bodiesOf(name)).toEqual([lastCallOf('cancelled').request.body]);
  });
});

test('a run is cancelled without being rebuilt first, which could notify its deciders', async () => {
  const { id, timeline } = runs['at a gate'];
  await opened.stack.as(OPERATOR).post(`/v1/runs/${id}/cancel`);
  const added = (await eventTypes(opened.stack, id)).slice(JSON.parse(timeline).entries.length);
  expect(added).toEqual(['cancel_requested']);
});

test('a command that is refused, or changes nothing, adds no event to a run that has ended', async () => {
  const { stack } = opened;
  for (const name of ['first turn', 'cancelled', 'failed in an outage', 'sealed']) {
    const { id, timeline } = runs[name];
    await stack.as(OPERATOR).post(`/v1/runs/${id}/cancel`);
    await stack.as(TELLER).post(`/v1/runs/${id}/resume`);
    expect(await eventTypes(stack, id), name).toHaveLength(JSON.parse(timeline).entries.length);
  }
});

test('a route that the release published still starts, with its session', async () => {
  await rested('second turn');
  const teller = opened.stack.as(TELLER);
  const { json } = await teller.start('refund', { amount: 1 }, { session_id: 'desk-1' });
  expect(json.decision.request.body.notes).toContain('{"balance":10.10}');
});

test('every other run can be finished, and then its export verifies and it can be erased', async () => {
  const { stack, model } = opened;
  model.on('*', completion('Done.'));
  const anyone = (n: number) => ({
    ...approver(`n${n}`),
    roles: ['approver', 'senior', 'operator'],
  });
  const { json: key } = await stack.as(AUDITOR).get('/v1/audit/key');
  const names = Object.keys(runs).reverse();
  for (const name of ['failed in an outage', 'failed with its child']) await resume(name);
  for (const name of names) {
    const { id } = runs[name];
    const hasNoChildToAwait = (run) => run.status !== 'running' && run.decision?.reason !== 'child';
    for (let turn = 0; ; turn++) {
      const { decision, status } = await stack.as(OPERATOR).waitFor(id, hasNoChildToAwait);
      if (!decision) {
        const mayFail =
          JSON.parse(runs[name].view).status === 'failed' ||
          /^(mask to|amount to|bad date to|asleep)/.test(name);
        if (!mayFail) expect(status, name).not.toBe('failed');
        break;
      }
      expect(turn, name).toBeLessThan(5);
      const by = decision.actor === 'agent' ? TELLER : anyone(turn);
      const [first] = (await stack.as(by).get(`/v1/runs/${id}`)).json.decision.moves;
      await move(name, first.move, by, first.move === 'ship' ? { to: 'eu' } : undefined);
    }
    const { text } = await stack.as(AUDITOR).get(`/v1/runs/${id}/export`);
    await verifyExport(text.split('\n'), key.public_key);
  }
  const { json: erased } = await stack.as(OPERATOR).post(`/v1/runs/${runs.remembered.id}/erase`);
  expect(erased.erased).toBe(true);
  expect(await rested('remembering')).toMatchObject({ ...COMPLETED, result: 'Done.' });
});
