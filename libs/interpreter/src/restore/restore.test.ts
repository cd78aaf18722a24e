import { childPlan } from '@interlock/plan';
import { describe, expect, test } from 'vitest';
import { childEnded, inheritance } from '../calls/children';
import { freesKey } from '../frees-key';
import { APPROVER, compile, Drive, drive, OPERATOR } from '../testing/drive';
import { subscriptionsOf } from '../waits/subscriptions-of';

const DAY = 86_400_000;
const HELD = { reason: 'outcome_unknown', failure: { code: 'HELD_AFTER_RESTORE' } };
const TOOLS = {
  look: { effect: 'read' },
  debit: { effect: 'write' },
  refund: { effect: 'write' },
  credit: { effect: 'write' },
};
const DEBIT = { id: 'debit', tool: 'debit', compensate: { tool: 'refund', input: { n: '1' } } };

const transfer = ({ credit = {}, gate = {}, tools = {}, more = [], ...rest }: any = {}) => ({
  tools: { ...TOOLS, credit: { ...TOOLS.credit, ...credit }, ...tools },
  stages: [DEBIT, { id: 'credit', tool: 'credit', side_effect: true, gate }, ...more],
  result: '1',
  ...rest,
});

let restores = 0;
const restore = (d: Drive) => d.apply({ type: 'restored', foundAt: ++restores, cause: 'copy' });
const lift = (d: Drive, nothingLost?: boolean) =>
  d.apply({ type: 'hold_lifted', liftedBy: OPERATOR.sub, nothingLost });

/** Debited, and restored at the credit's gate. */
const atGate = (options?: object, ...more: object[]) =>
  restore(drive(transfer(options), {}, ...more).reply());
const heldCredit = (options?: object, ...more: object[]) =>
  atGate(options, ...more)
    .move(APPROVER, 'approve')
    .send();
const refuse = (d: Drive) => d.fail('refused', d.call, { code: 'HTTP_422' });

describe('a held write', () => {
  test.each(['write', 'idempotent'])('of the effect %s is not sent', (effect) => {
    const d = heldCredit({ credit: { effect } });
    expect(d.events.at(-1)).toMatchObject({ type: 'call_withheld', held: true });
    expect(d.run.wait).toMatchObject(HELD);
    expect(d.effects).toEqual([]);
    expect(d.moves(OPERATOR)).toEqual(['confirm_done', 'retry', 'abandon']);
    expect(d.appliedEvents.at(-1).after).toEqual(d.run);
  });

  test('that an operator confirms ends the run, and undoes nothing', () => {
    expect(heldCredit().move(OPERATOR, 'confirm_done').run.status).toBe('completed');
  });

  test('that an operator sends has its key and its approval, and the next write is held again', () => {
    const d = heldCredit({ more: [{ id: 'fee', tool: 'debit' }] });
    const { key } = d.run.wait.subject.call;
    expect(d.move(OPERATOR, 'retry').call).toMatchObject({ step: 'credit', key });
    expect(d.fail('not_sent').reply().send().run.wait).toMatchObject({ ...HELD, step: 'fee' });
  });

  test('that an operator abandons leaves its compensation to an operator too', () => {
    const d = heldCredit().move(OPERATOR, 'abandon').send();
    expect(d.run.wait).toMatchObject({ ...HELD, subject: { call: { purpose: 'compensate' } } });
    expect(d.move(OPERATOR, 'retry').reply().run.status).toBe('failed');
  });

  test('that was let go is held again by a second restore', () => {
    expect(restore(heldCredit().move(OPERATOR, 'retry')).send().run.wait).toMatchObject(HELD);
  });

  test('is settled by a reconcile that says done, and by no other answer', () => {
    const asking = () => heldCredit({ credit: { reconcile: 'look' } });
    expect(asking().reply({ done: true }).run.status).toBe('completed');
    const denied = asking().reply({ done: false });
    expect(denied.run.wait).toMatchObject(HELD);
    const voided = asking().reply({ done: false, voided: true });
    expect(voided.run.wait).toMatchObject(HELD);
    expect(lift(voided).call.key).toBe(`${lift(denied).call.key}:r1`);
  });

  test('is not sent again on a denial, if it was in flight at the backup', () => {
    const d = drive(transfer({ credit: { reconcile: 'look' } })).reply();
    restore(d.move(APPROVER, 'approve').send()).apply({ type: 'worker_lost' });
    expect(d.reply({ done: false }).send().reply({ done: false }).run.wait).toMatchObject(HELD);
  });

  test('still gives way to an interrupt once it is let go, but not while it may have applied', () => {
    const gate = { interrupt: [{ signal: 'withdrawn', key: '"k"', next: 'reject' }] };
    const held = () => heldCredit({ gate }, { signal: 'withdrawn', senders: { roles: ['net'] } });
    expect(subscriptionsOf(held().run)).toEqual([]);
    expect(lift(held()).signal('withdrawn', 'k').call.purpose).toBe('compensate');
  });
});

test('reads and scripts that read go on during a hold', () => {
  const d = restore(drive({ tools: TOOLS, stages: [{ id: 'look', tool: 'look' }] }));
  expect(d.reply().say().run.status).toBe('completed');
  const script = (effect: string) => {
    const executor = { kind: 'script', subject: 'lint' };
    const states = {
      a: { transitions: { go: { target: 'z', actor: 'deterministic', executor } } },
      z: { terminal: true },
    };
    const run = restore(drive({ initial: 'a', states }));
    return run.send(run.call, effect).events.at(-1).type;
  };
  expect([script('read'), script('idempotent')]).toEqual(['call_sent', 'call_withheld']);
});

test('each item of a fan-out is held, and the lift sends all that are not settled', () => {
  const stage = { id: 'pay', tool: 'credit', for_each: 'goal.all', concurrency: 2 };
  const spec = { tools: TOOLS, stages: [{ ...stage, input: { n: 'item' } }], result: '1' };
  const d = restore(drive(spec, { all: [1, 2, 3] }));
  lift(d.send().send().move(OPERATOR, 'confirm_done'));
  expect(d.body.n).toBe(2);
  expect(d.reply().body.n).toBe(3);
  expect(d.reply().run.status).toBe('completed');
});

test('a notice is sent after the lift, and its gate is open meanwhile', () => {
  const d = drive(transfer({ gate: { notify: 'nudge' }, tools: { nudge: { effect: 'write' } } }));
  restore(d.reply());
  expect([d.effects, d.moves(APPROVER)]).toEqual([[], ['approve', 'reject']]);
  expect(lift(d).effects).toEqual(['send']);
});

describe('after the lift', () => {
  test('a refusal undoes nothing until an operator says that the write never applied', () => {
    for (const d of [lift(heldCredit()), lift(atGate()).move(APPROVER, 'approve')]) {
      const { key } = d.call;
      expect(refuse(d).run.wait).toMatchObject({
        reason: 'outcome_unknown',
        failure: { code: 'HTTP_422' },
        subject: { call: { key } },
      });
      expect(d.move(OPERATOR, 'confirm_failed').reply().run.error.code).toBe('HTTP_422');
    }
  });

  test('a reconcile settles a refusal either way', () => {
    const refused = () =>
      refuse(lift(atGate({ credit: { reconcile: 'look' } })).move(APPROVER, 'approve'));
    expect(refused().reply({ done: true }).run.status).toBe('completed');
    expect(refused().reply({ done: false }).call.purpose).toBe('compensate');
  });

  test('a refusal counts as usual if nothing was lost, unless an earlier restore lost something', () => {
    expect(refuse(lift(heldCredit(), true)).call.purpose).toBe('compensate');
    const twice = lift(restore(lift(atGate())), true).move(APPROVER, 'approve');
    expect(refuse(twice).run.wait.reason).toBe('outcome_unknown');
  });

  test.each([
    ['was cancelled', {}, (d: Drive) => d.cancel()],
    ['was rejected', {}, (d: Drive) => d.move(APPROVER, 'reject')],
    ['timed out at its gate', { gate: { timeout: '1d' } }, (d: Drive) => d.pass(DAY)],
    ['ran out of time', { route: { limits: { timeout: '1d' } } }, (d: Drive) => d.pass(DAY)],
  ])('a run that %s during the hold still compensates nothing', (_, options, stop) => {
    const stopped = () => stop(atGate(options)).send();
    const d = lift(stopped());
    expect([d.run.wait.failure.code, d.effects]).toEqual(['HELD_AFTER_RESTORE', []]);
    expect(d.run.warnings).toEqual([expect.stringContaining('still waits')]);
    expect(d.move(OPERATOR, 'abandon').run.wait).toBeUndefined();
    expect(d.events.filter(({ type }) => type === 'call_sent')).toHaveLength(1);
    expect(lift(stopped(), true).call.purpose).toBe('compensate');
  });

  test('a compensation that was due in the backup is sent', () => {
    const d = restore(drive(transfer()).reply().cancel()).send();
    expect(lift(d).reply().run.status).toBe('cancelled');
  });

  test("a deadline's call still waits, and the gate comes back once it is settled", () => {
    const at = 'run.started_at + duration("24h")';
    const deadlines = [{ at, do: { id: 'advance', tool: 'debit', input: { n: '1' } } }];
    const d = atGate({ deadlines });
    const gate = d.run.wait.id;
    expect(lift(d.pass(DAY).send()).run.wait).toMatchObject({ ...HELD, step: 'advance' });
    expect(d.move(OPERATOR, 'retry').reply().run.wait.id).toBe(gate);
    expect(d.move(APPROVER, 'approve').reply().run.status).toBe('completed');
  });

  test('a run can be upgraded, and keeps its doubt', () => {
    const fee = { id: 'fee', tool: 'debit', side_effect: true };
    const next = compile(transfer({ more: [fee], result: '2' }));
    const d = heldCredit({ more: [fee] }).move(OPERATOR, 'confirm_done');
    expect(d.tryUpgrade(next).code).toBe('NEEDS_OPERATOR');
    lift(d).upgrade(next).move(APPROVER, 'approve');
    expect(refuse(d).run.wait.reason).toBe('outcome_unknown');
  });
});

describe('a run that leaves its way during the hold sends nothing after the lift', () => {
  const ruled = { signal: 'ruled', senders: { roles: ['net'] } };
  const review = (gate = {}) => ({ id: 'review', type: 'human_gate', gate });
  const credit = { id: 'credit', tool: 'credit', next: 'end' };
  const back = { id: 'back', tool: 'refund' };
  const look = { id: 'look', tool: 'look' };
  const ruling = { id: 'ruling', wait: { signal: 'ruled', key: '"k"', timeout: '2d' } };
  const restored = (stages: object[], route = {}) =>
    restore(
      drive({ tools: TOOLS, stages: [DEBIT, ...stages], result: '1', route }, {}, ruled).reply(),
    );
  const expectHeld = (d: Drive) => {
    expect(d.send().run.wait).toMatchObject(HELD);
    expect(d.run.warnings).toContainEqual(expect.stringContaining('still waits'));
  };

  test.each([
    ['reject', { on_reject: 'back' }],
    ['dispute', { moves: { dispute: { next: 'back' } } }],
  ])('if a person said %s at a gate', (move, gate) => {
    expectHeld(lift(restored([review(gate), credit, back]).move(APPROVER, move)));
  });

  test('if a read failed beside a held write', () => {
    const both = { id: 'both', parallel: [look, { id: 'credit', tool: 'credit' }] };
    const d = restored([{ ...both, on_failure: 'back', next: 'end' }, back]);
    const [read, write] = d.run.calls;
    d.send(write).fail('refused', read);
    expect([lift(d).run.wait.failure.code, d.effects]).toEqual(['HELD_AFTER_RESTORE', []]);
  });

  test('if an item failed, and its stage went on', () => {
    const items = { ...look, for_each: '[1]', on_item_failure: 'continue' };
    expectHeld(lift(refuse(restored([items, credit]))));
  });

  test.each([
    ['a wait timed out', [ruling], {}, (d: Drive) => d.pass(2 * DAY)],
    ['a wait was cancelled', [ruling], {}, (d: Drive) => d.cancel()],
    ['its time ran out', [ruling], { limits: { timeout: '1d' } }, (d: Drive) => d.pass(DAY)],
    ['a failure was escalated', [{ ...look, on_failure: 'escalate' }], {}, refuse],
  ])('if %s, and an operator gives up after the lift', async (_, stages, route, leave) => {
    const d = lift(leave(restored([...stages, credit], route))).move(OPERATOR, 'abandon');
    expectHeld(d);
    expect(await freesKey(d.move(OPERATOR, 'abandon').run, async () => undefined)).toBe(false);
  });

  test('but an approval, a signal and a read that is retried leave it on its way', () => {
    const d = restored([review(), ruling, look, credit]).move(APPROVER, 'approve');
    d.signal('ruled', 'k').fail('not_sent').reply().send();
    expect(lift(d).reply().run).toMatchObject({ status: 'completed', warnings: [] });
  });
});

test('a child is not started during a hold, and its failure after the lift undoes nothing', () => {
  const tools = { ...TOOLS, start: { kind: 'agent', invoke: { route_id: 'kid' } } };
  const plan = compile(
    { tools, stages: [DEBIT, { id: 'kid', tool: 'start' }], result: '1' },
    { route: 'kid', stages: [{ id: 'pay', tool: 'credit' }], result: '1' },
  );
  const d = restore(new Drive(plan).reply()).startChild();
  expect([d.run.wait.failure.code, d.run.children.size]).toEqual(['HELD_AFTER_RESTORE', 0]);
  expect(lift(d).startChild().endChild('rejected').moves(OPERATOR)).toContain('confirm_failed');
});

describe('a child that was started in the lost time', () => {
  const tools = { ...TOOLS, start: { kind: 'agent', invoke: { route_id: 'kid' } } };
  const deadlines = [{ at: 'now + duration("24h")', do: { id: 'advance', tool: 'debit' } }];
  const plan = compile(
    {
      tools,
      stages: [{ id: 'kid', tool: 'start', for_each: 'goal.all', concurrency: 2 }],
      result: '1',
    },
    { route: 'kid', stages: [DEBIT, { id: 'credit', tool: 'credit' }], deadlines, result: '1' },
  );
  const parent = () => new Drive(plan, { all: [1, 2] });
  const childOf = ({ run }: Drive, id: string, index = 0) =>
    new Drive(childPlan(plan, 'kid'), {}, { run: id, ...inheritance(plan, run, run.calls[index]) });
  const keysOf = (d: Drive) => [d.run.deadlines[0].key, d.call.key, d.reply().call.key];
  const lifted = (nothingLost?: boolean) => lift(restore(parent()).startChild(), nothingLost);

  test('sends the same keys when it starts again, and none of another child', () => {
    const lost = keysOf(childOf(parent(), 'lost'));
    const again = lifted();
    const keys = [0, 1].map((index) => keysOf(childOf(again, 'again', index)));
    expect(keys).toContainEqual(lost);
    expect(new Set(keys.flat()).size).toBe(6);
  });

  test('undoes nothing when a service refuses a key that it has seen', () => {
    const refusal = (from: Drive) => refuse(childOf(from, 'again').reply());
    expect(refusal(lifted()).moves(OPERATOR)).toContain('confirm_failed');
    expect(refusal(lifted(true)).call.purpose).toBe('compensate');
  });
});

test('a run that ends at its gate during the hold keeps its unique key, and has a warning', async () => {
  const stages = [{ id: 'credit', tool: 'credit', side_effect: true, gate: { timeout: '1d' } }];
  const restored = () => restore(drive({ tools: TOOLS, stages, result: '1' }));
  const { run } = restored().pass(DAY);
  expect([run.status, await freesKey(run, async () => undefined)]).toEqual(['rejected', false]);
  expect(run.warnings).toEqual([expect.stringContaining('may have gone on before the restore')]);
  expect(await freesKey(lift(restored()).pass(DAY).run, async () => undefined)).toBe(true);
});

describe('a child that timed out during the hold', () => {
  const tools = { ...TOOLS, start: { kind: 'agent', invoke: { route_id: 'kid' } } };
  const { stages, result } = transfer({ gate: { timeout: '1d' } });
  const plan = compile(
    { tools, stages: [DEBIT, { id: 'kid', tool: 'start' }], result },
    { route: 'kid', stages, result },
  );
  const parentAfter = (move: string, nothingLost?: boolean) => {
    const parent = new Drive(plan).reply();
    const { id } = parent.call;
    lift(restore(parent.startChild()), nothingLost);
    const child = atGate({ gate: { timeout: '1d' } })
      .pass(DAY)
      .send();
    (nothingLost ? child : lift(child)).move(OPERATOR, move);
    if (move === 'retry') child.reply();
    return parent.apply(childEnded(child.run, id, parent.now)).send();
  };

  test("leaves its parent's compensation to an operator too", () => {
    const parent = parentAfter('abandon');
    expect(parent.run.wait).toMatchObject({ ...HELD, step: 'debit' });
    expect(parent.move(OPERATOR, 'abandon').run.status).toBe('rejected');
  });

  test('does not, if the operator let it be undone, or nothing was lost', () => {
    for (const parent of [parentAfter('retry'), parentAfter('abandon', true)])
      expect(parent.call).toMatchObject({ purpose: 'compensate', status: 'sent' });
  });
});
