import { describe, expect, it } from 'vitest';
import { APPROVER, documents, drive, OPERATOR } from './testing/drive';

describe('for_each', () => {
  const each = (stage = {}) => ({
    tools: { pay: {} },
    stages: [
      {
        id: 'pay',
        tool: 'pay',
        for_each: 'goal.items',
        concurrency: 2,
        input: { n: 'item' },
        ...stage,
      },
    ],
  });

  it('keeps to its concurrency and to written order', () => {
    const d = drive(each(), { items: [1, 2, 3] });
    expect(d.run.calls).toHaveLength(2);
    d.reply({ n: 2 }, d.run.calls[1]).reply({ n: 3 }, d.run.calls[1]).reply({ n: 1 });
    expect(d.run.outputs.get('pay').json).toBe('[{"n":1},{"n":2},{"n":3}]');
    expect(d.run.notes.map((note) => note.text)).toEqual(['{"n":1}', '{"n":2}', '{"n":3}']);
  });

  it('repeats no finished item when it is resumed', () => {
    const d = drive(each(), { items: [1, 2, 3] })
      .fail('refused')
      .reply();
    d.apply({ type: 'resumed', by: OPERATOR });
    expect(d.run.calls.map(({ index }) => index)).toEqual([0, 2]);
  });

  it('refuses, before any call, to repeat a large goal for many items', () => {
    const d = drive(each(), { items: Array(200).fill(1), scan: 'x'.repeat(2 ** 20) });
    expect(d.run).toMatchObject({ error: { code: 'REQUEST_TOO_LARGE' }, callLog: { size: 0 } });
  });

  it('shows all its requests at one gate', () => {
    const d = drive(each({ side_effect: true }), { items: [1, 2, 3] });
    expect(d.run.wait.requests).toHaveLength(3);
    expect(d.move(APPROVER, 'approve').reply().reply().reply().chain).toEqual(['approve', 'pay']);
  });

  it.each([
    [{ a: 1 }, 'NOT_A_LIST'],
    [[1, 2, 3], 'TOO_MANY_ITEMS'],
  ])('refuses %j before any call', (items, code) => {
    expect(drive(each({ max_items: 2 }), { items }).run).toMatchObject({
      error: { code },
      callLog: { size: 0 },
    });
  });
});

describe('a child', () => {
  const child = documents({ id: 'kyc', stages: [{ id: 's', llm_role: 'synthesis' }] });
  const tools = {
    kyc: {
      kind: 'agent',
      invoke: { route_id: 'kyc' },
      input_schema: { type: 'object', properties: { who: {} } },
    },
  };
  const parent = (stage = {}, route = {}) =>
    drive(
      { tools, route, stages: [{ id: 'kyc', tool: 'kyc', ...stage }] },
      { who: 'a', other: 1 },
      ...child,
    );

  it('gets only what is named, and is counted in its parent', () => {
    const d = parent();
    expect(d.body).toEqual({ who: 'a' });
    expect(d.startChild().run).toMatchObject({ status: 'waiting', wait: { reason: 'child' } });
    d.endChild('completed');
    expect(JSON.parse(d.run.outputs.get('kyc').json)).toEqual({
      run_id: 'child-1',
      status: 'completed',
      result: 'ok',
    });
    expect(d.run.usage).toMatchObject({ modelCalls: 1, inputTokens: 10 });
  });

  it('rejects its parent when it is rejected, and fails the stage when it fails', () => {
    expect(parent().startChild().endChild('rejected').run.status).toBe('rejected');
    expect(parent({ on_failure: 'end' }).startChild().endChild('rejected').call.step).toBe(
      'respond',
    );
    expect(parent().startChild().endChild('failed').run.error.code).toBe('CHILD_FAILED');
  });

  it('is resumed by a retry, never started twice', () => {
    const d = parent({ on_failure: 'escalate' })
      .startChild()
      .endChild('failed')
      .move(OPERATOR, 'retry');
    expect(d.call.child).toBe('child-1');
    const { children, usage } = d.startChild().endChild('completed').run;
    expect([...children]).toMatchObject([{ run: 'child-1' }]);
    expect(usage.modelCalls).toBe(1);
  });

  it('is cancelled, and waited for, when its parent is', () => {
    const d = parent().startChild().cancel();
    expect(d.effects).toEqual(['cancel_child', 'await_child']);
    expect(d.endChild('cancelled').run.status).toBe('cancelled');
  });

  it("shares its parent's limits with those that run beside it", () => {
    const d = parent({ for_each: '[1, 2]', concurrency: 2 }, { limits: { max_model_calls: 7 } });
    expect(d.run.calls.map(({ budget }) => budget.maxModelCalls)).toEqual([3, 4]);
  });

  it('is not waited for without join', () => {
    expect(parent({ join: false }).startChild().call.step).toBe('respond');
  });
});
