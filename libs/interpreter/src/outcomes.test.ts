import { describe, expect, it } from 'vitest';
import { APPROVER, drive, OPERATOR, REQUESTER } from './testing/drive';

const one = (tool = {}, stage = {}, tools = {}) =>
  drive({ tools: { pay: tool, ...tools }, stages: [{ id: 'pay', tool: 'pay', ...stage }] });
const reason = (d) => d.run.wait?.reason ?? d.run.error?.code ?? `attempt ${d.call.attempt}`;

describe('a failed attempt', () => {
  it.each([
    ['read', 'interrupted', 'attempt 2'],
    ['read', 'unusable', 'TOOL_FAILED'],
    ['idempotent', 'interrupted', 'attempt 2'],
    ['idempotent', 'unusable', 'outcome_unknown'],
    ['write', 'not_sent', 'attempt 2'],
    ['write', 'refused', 'TOOL_FAILED'],
    ['write', 'interrupted', 'outcome_unknown'],
    ['write', 'unusable', 'outcome_unknown'],
  ])('of a %s that was %s leads to %s', (effect, how, expected) => {
    expect(reason(one({ effect }).fail(how))).toBe(expected);
  });

  it('is unknown if it follows one that was, or if a write answers outside its schema', () => {
    expect(reason(one({ effect: 'idempotent' }).fail('interrupted').fail('refused'))).toBe(
      'outcome_unknown',
    );
    expect(reason(one({ output_schema: { required: ['id'] } }).reply({}))).toBe('outcome_unknown');
  });

  it('backs off, honours Retry-After and keeps its key', () => {
    const d = one({ effect: 'read', retry: { attempts: 3, backoff: '200ms' } }).fail('interrupted');
    expect(d.call.notBefore - d.now).toSatisfy((wait) => wait >= 100 && wait <= 200);
    expect(d.fail('not_sent', d.call, { retryAfterMs: 5_000 }).call.notBefore - d.now).toBe(5_000);
    expect(reason(d.fail('interrupted'))).toBe('TOOL_FAILED');
    d.apply({ type: 'resumed', by: OPERATOR }).reply();
    expect(new Set(d.sent.map(({ key }) => key)).size).toBe(1);
  });

  it('by a lost worker repeats a read, but not a write that may have left', () => {
    expect(reason(one({ effect: 'read' }).send().apply({ type: 'worker_lost' }))).toBe('attempt 1');
    expect(reason(one().send().apply({ type: 'worker_lost' }))).toBe('outcome_unknown');
    expect(one().offer({ type: 'worker_lost' }).kind).toBe('unchanged');
  });
});

describe('an unknown outcome', () => {
  const reconciled = () =>
    one({ reconcile: 'ask' }, {}, { ask: { effect: 'read' } }).fail('interrupted');

  it("is the operators' alone, and never reaches on_failure", () => {
    const d = one({}, { on_failure: 'reject' }).fail('interrupted');
    expect(d.moves(REQUESTER)).toEqual([]);
    expect(d.moves(OPERATOR)).toEqual(['confirm_done', 'retry', 'abandon']);
    expect(
      d.move(OPERATOR, 'confirm_done', { output: { id: 7 } }).run.outputs.get('pay').json,
    ).toBe('{"id":7}');
  });

  it('is put to reconcile with the same body and key', () => {
    const d = reconciled();
    expect(d.call).toMatchObject({
      key: d.sent[0].key,
      request: { path: '/ask', body: d.sent[0].request.body },
    });
    expect(d.reply({ done: true, output: { id: 7 } }).run.outputs.get('pay').json).toBe('{"id":7}');
    expect(reconciled().reply({ done: false }).call.request.path).toBe('/pay');
    expect(reason(reconciled().reply({ done: 'perhaps' }))).toBe('outcome_unknown');
    expect(reason(reconciled().fail('refused'))).toBe('outcome_unknown');
  });

  it('holds a cancel until it is settled', () => {
    const d = one({}, { compensate: 'undo' }, { undo: {} }).send().cancel().fail('interrupted');
    expect(d.run.status).toBe('waiting');
    expect(d.move(OPERATOR, 'confirm_done').reply().run.status).toBe('cancelled');
    expect(d.chain).toEqual(['confirm_done', 'pay', 'undo pay']);
  });

  it('needs a new approval to be resent, and stays unknown without one', () => {
    const d = one({}, { side_effect: true })
      .move(APPROVER, 'approve')
      .fail('interrupted')
      .move(OPERATOR, 'retry');
    expect(d.run).toMatchObject({ calls: [], wait: { reason: 'approval' } });
    expect(reason(d.move(APPROVER, 'reject'))).toBe('outcome_unknown');
    expect(d.move(OPERATOR, 'retry').move(APPROVER, 'approve').call.key).toBe(d.sent[0].key);
  });

  it('cannot be resumed once abandoned', () => {
    const d = one().fail('interrupted').move(OPERATOR, 'abandon');
    expect(d.run.error.code).toBe('OUTCOME_UNKNOWN');
    expect(d.offer({ type: 'resumed', by: OPERATOR }).code).toBe('INVALID_MOVE');
  });
});

describe('compensation', () => {
  const failing = () =>
    drive({
      tools: { a: {}, b: {}, c: {}, undo: {} },
      stages: [
        { id: 'a', tool: 'a', compensate: { tool: 'undo', input: { ref: 'outputs.a.ref' } } },
        { id: 'b', tool: 'b', compensate: 'undo' },
        { id: 'c', tool: 'c' },
      ],
    })
      .reply({ ref: 9 })
      .reply()
      .fail('refused');

  it('runs newest first, under its own keys, and rules out a resume', () => {
    const d = failing().reply();
    expect(d.body.ref).toBe(9);
    expect(d.reply().chain).toEqual(['a', 'b', 'c!', 'undo b', 'undo a']);
    expect(new Set(d.sent.map(({ key }) => key)).size).toBe(5);
    expect(d.offer({ type: 'resumed', by: OPERATOR }).message).toContain('compensated');
  });

  it('waits for an operator when it fails', () => {
    const d = failing().fail('refused');
    expect(reason(d)).toBe('escalated');
    expect(d.move(OPERATOR, 'retry').call.step).toBe('b');
    d.fail('interrupted').move(OPERATOR, 'abandon').reply();
    expect(d.run).toMatchObject({ status: 'failed', warnings: [expect.stringContaining('b')] });
  });
});

it('a parked run sends nothing until an operator lets it', () => {
  const d = one({ effect: 'read' })
    .send()
    .apply({ type: 'parked', failure: { code: 'CRASHED', message: '' } });
  expect(d.effects).toEqual([]);
  expect(d.move(OPERATOR, 'retry').effects).toEqual(['send']);
});
