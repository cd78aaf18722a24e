import { describe, expect, it } from 'vitest';
import { APPROVER, drive, OPERATOR, REQUESTER } from './testing/drive';

const script = (target, subject) => ({
  target,
  actor: 'deterministic',
  executor: { kind: 'script', subject },
});
const amount = { type: 'object', required: ['amount'], properties: { amount: { type: 'number' } } };
const states = {
  lint: { transitions: { run_lint: script('test', 'lint') } },
  test: {
    transitions: { run_tests: script('ready', 'test') },
    on_failure: { open_fix: { target: 'lint', actor: 'agent' } },
  },
  ready: {
    goal: 'Confirm deployment',
    transitions: {
      deploy: { target: 'done', actor: 'agent' },
      force: { target: 'done', actor: 'agent', guard: 'goal.urgent' },
      spend: { target: 'done', actor: 'agent', guard: 'args.amount < 10', input_schema: amount },
      override: { target: 'done', actor: 'human' },
    },
  },
  done: { terminal: true, result: 'outputs.run_tests.json' },
};
const pipeline = (route = {}, goal: any = { urgent: false }) => drive({ route, states }, goal);

describe('a state machine', () => {
  it('chains to the decision with no model call', () => {
    const d = pipeline().exit(0).exit(0, '{"passed": 3}');
    expect(d.chain).toEqual(['run_lint', 'run_tests']);
    expect(d.moves(REQUESTER)).toEqual(['deploy', 'spend']);
    expect(d.moves(APPROVER)).toEqual(['override']);
    expect(d.move(REQUESTER, 'deploy').run).toMatchObject({
      result: '{"passed":3}',
      usage: { modelCalls: 0 },
    });
  });

  it.each([
    ['run_lint', undefined, 'INVALID_MOVE'],
    ['force', undefined, 'INVALID_MOVE'],
    ['spend', { amount: 10 }, 'INVALID_MOVE'],
    ['spend', {}, 'INVALID_ARGUMENTS'],
    ['deploy', { extra: 1 }, 'INVALID_ARGUMENTS'],
    ['override', undefined, 'ACTOR_MISMATCH'],
  ])("refuses the agent's move %s with %j", (move, args, code) => {
    expect(pipeline().exit(0).exit(0).tryMove(REQUESTER, move, args).code).toBe(code);
  });

  it('halts at a failed step, and retries only that one', () => {
    const d = pipeline().exit(0).exit(1, '2 failing');
    expect(d.chain).toEqual(['run_lint', 'run_tests!']);
    expect(d.run.wait.failure.detail).toContain('2 failing');
    expect(d.moves(REQUESTER)).toEqual(['retry', 'escalate', 'open_fix']);
    expect(d.move(REQUESTER, 'retry').exit(0).chain).toEqual(['retry', 'run_tests']);
  });

  it('retries a script that never started, but not one that timed out', () => {
    expect(pipeline().fail('not_sent').call.attempt).toBe(2);
    expect(pipeline().fail('interrupted').run.wait.reason).toBe('step_failed');
  });

  it('hands an escalated decision to the operators', () => {
    const d = pipeline().exit(0).exit(1).move(REQUESTER, 'escalate');
    expect(d.moves(REQUESTER)).toEqual([]);
    expect(d.moves(OPERATOR)).toEqual(['retry', 'open_fix', 'abandon']);
  });

  it('takes a guard that fails for a failed step, not for false', () => {
    expect(pipeline({}, {}).exit(0).exit(0).run.wait.failure.code).toBe('EXPRESSION_FAILED');
  });

  it('fails by name where no guard holds', () => {
    const go = { target: 'done', actor: 'deterministic', guard: 'goal.go' };
    const d = drive(
      { states: { a: { transitions: { go } }, done: { terminal: true } } },
      { go: false },
    );
    expect(d.run.error.code).toBe('NO_WAY_ON');
  });

  it("kills a cancelled script, and leaves a write's outcome to the operators", () => {
    const d = pipeline();
    expect(d.send(d.call, 'write').cancel().effects).toEqual(['abort']);
    expect(d.fail('interrupted').run.wait.reason).toBe('outcome_unknown');
  });
});

describe('a model that decides', () => {
  const deciding = (limits = {}) => pipeline({ decided_by: 'model', limits }).exit(0).exit(0);

  it("is asked once, with only the agent's legal moves and a way to decline", () => {
    const d = deciding();
    expect(d.prompt).toContain('Confirm deployment');
    d.choose('deploy');
    expect(d.events.at(-2).offered).toEqual(['deploy', 'spend', 'escalate']);
    expect(d.run).toMatchObject({ status: 'completed', usage: { modelCalls: 1 } });
  });

  it.each([['override'], ['force'], ['spend', '{"amount":99}'], ['deploy', '{']])(
    'escalates after %s twice',
    (move, args) => {
      const d = deciding().choose(move, args).choose(move, args);
      expect(d.run.wait).toMatchObject({
        reason: 'escalated',
        failure: { code: 'INVALID_ANSWER' },
      });
    },
  );

  it('tells the people who could also move, once it has declined', () => {
    const transitions = {
      pay: { target: 'done', actor: 'agent' },
      sign: { target: 'done', actor: 'human', gate: { notify: 'tell' } },
    };
    const d = drive({
      route: { decided_by: 'model' },
      tools: { tell: {} },
      states: { a: { transitions }, done: { terminal: true } },
    });
    expect(d.choose('escalate').call.purpose).toBe('notify');
    expect(d.moves(APPROVER)).toEqual(['sign']);
  });

  it('escalates at a limit', () => {
    expect(deciding({ max_tokens: 1 }).run.wait.failure.code).toBe('MAX_TOKENS');
  });
});
