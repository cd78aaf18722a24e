import { describe, expect, it } from 'vitest';
import { argumentsSchemaOf } from '.';
import { APPROVER, documents, Drive, drive, OPERATOR, REQUESTER } from './testing/drive';

const one = (tool = {}, stage = {}, more = {}) =>
  drive({ tools: { pay: tool, ...more }, stages: [{ id: 'pay', tool: 'pay', ...stage }] });
const resume = (d) => d.apply({ type: 'resumed', by: OPERATOR });
const THROTTLED = { code: 'HTTP_429', throttled: true };

describe('a call that is safe to repeat', () => {
  it('is tried for one minute, with waits of up to 15 s', () => {
    const d = one();
    const times = [];
    while (d.run.status === 'running') times.push(d.fail('not_sent').now - 1000);
    const waits = times.slice(1).map((time, n) => time - times[n]);
    expect(times.at(-1)).toBe(60_000);
    expect(Math.max(...waits)).toSatisfy((wait) => wait > 5000 && wait <= 15_000);
  });

  it('is capped by attempts, of which a throttled one is none', () => {
    const d = one({ retry: { attempts: 2 } });
    for (let n = 0; n < 4; n++) d.fail('not_sent', d.call, THROTTLED);
    expect(d.fail('not_sent').run.status).toBe('running');
    expect(d.fail('not_sent').run.status).toBe('failed');
  });

  it('fails at once when it is asked to wait past its window', () => {
    const d = one();
    d.fail('not_sent', d.call, { ...THROTTLED, retryAfterMs: 1_798_761_600_000 });
    expect(d.run.error).toMatchObject({
      code: 'HTTP_429',
      message: expect.stringContaining('retry.within'),
    });
  });

  it('waits out a conflict only while its own earlier attempt is unanswered', () => {
    const conflict = (d) => d.fail('refused', d.call, { code: 'HTTP_409' }).run.status;
    expect(conflict(one({ effect: 'idempotent' }).fail('interrupted'))).toBe('running');
    expect(conflict(one({ effect: 'idempotent' }))).toBe('failed');
  });
});

describe('an idempotency key', () => {
  const keys = (d) =>
    new Set([...d.sent, d.call].filter((c) => c.purpose !== 'reconcile').map((c) => c.key)).size;
  const reconciled = (answer) =>
    one({ reconcile: 'find' }, {}, { find: { effect: 'read' } })
      .fail('interrupted')
      .reply(answer);

  it.each([
    ['a refusal', 2, () => resume(one().fail('refused'))],
    ['a call that never left', 1, () => resume(one({ retry: { attempts: 1 } }).fail('not_sent'))],
    ['an unknown outcome', 1, () => one().fail('interrupted').move(OPERATOR, 'retry')],
    [
      'a denial, even if a refusal follows',
      1,
      () => resume(reconciled({ done: false }).fail('refused')),
    ],
    ['a denial that voids it', 2, () => reconciled({ done: false, voided: true })],
  ])('after %s is one of %i', (_, count, reach) => {
    expect(keys(reach())).toBe(count);
  });

  it('of a compensation is new after a refusal too', () => {
    const d = one({}, { compensate: 'undo', next: 'reject' }, { undo: {} }).reply();
    const { key } = d.call;
    expect(d.fail('refused').move(OPERATOR, 'retry').call.key).not.toBe(key);
  });
});

describe('a batch that failed and is entered again', () => {
  const rows = (...names) => names.map((to) => ({ to, amount: 1 }));
  const begin = (stage = {}, tool = {}) =>
    drive({
      tools: { list: { effect: 'read' }, pay: tool },
      stages: [
        { id: 'list', tool: 'list' },
        {
          id: 'pay',
          tool: 'pay',
          for_each: 'outputs.list.rows',
          concurrency: 1,
          input: { to: 'item.to', amount: 'item.amount', at: 'now' },
          again: 'unfinished',
          on_failure: 'repair',
          ...(!('branch' in stage) && { next: 'end' }),
          ...stage,
        },
        { id: 'repair', type: 'human_gate', next: 'list' },
      ],
    });
  const firstPass = (d, list = rows('A', 'B', 'C')) =>
    d.reply({ rows: list }).reply({ id: 1 }).reply({ id: 2 }).fail('refused');
  const repaired = (d, list) => {
    d.now += 5000;
    return d.move(APPROVER, 'approve').reply({ rows: list });
  };
  const finish = (d) => {
    while (d.call?.step === 'pay') d.reply({ id: 3 });
    return d.sent
      .filter(({ step }) => step === 'pay')
      .map((c) => JSON.parse(c.request.body).to)
      .join('');
  };

  it('sends only what is unfinished, in whatever order the list comes back', () => {
    const d = repaired(firstPass(begin()), rows('D', 'B', 'A'));
    expect(finish(d)).toBe('ABCD');
    expect(d.run.outputs.get('pay').json).toBe('[{"id":3},{"id":2},{"id":1}]');
  });

  it('matches equal items one to one', () => {
    const list = rows('A', 'A', 'A');
    expect(finish(repaired(firstPass(begin(), list), list))).toBe('AAAA');
  });

  it('remembers through a second failure', () => {
    const list = rows('A', 'B', 'C');
    const d = repaired(firstPass(begin()), list).fail('refused');
    expect(finish(repaired(d, list))).toBe('ABCCC');
  });

  it('sends everything with again: all', () => {
    expect(finish(repaired(firstPass(begin({ again: 'all' })), rows('A', 'B', 'C')))).toBe(
      'ABCABC',
    );
  });

  it.each([
    ['missing', rows('A', 'C'), 'ABCC'],
    ['changed', [...rows('A', 'C'), { to: 'B', amount: 2 }], 'ABCCB'],
  ])('asks an operator when a finished item is %s', (_, list, sent) => {
    const d = repaired(firstPass(begin()), list);
    expect(d.run.wait).toMatchObject({
      failure: { code: 'ITEMS_CHANGED' },
      requests: { length: 1 },
    });
    expect(d.moves(OPERATOR)).toEqual(['continue', 'abandon']);
    expect(finish(d.move(OPERATOR, 'continue'))).toBe(sent);
  });

  it('asks an operator when the same items would make other requests, and sends none again', () => {
    const input = { to: 'item.to', amount: 'item.amount', at: 'item.to + string(now)' };
    const d = repaired(firstPass(begin({ input })), rows('A', 'B', 'C'));
    expect(d.run.wait.failure.code).toBe('ITEMS_CHANGED');
    expect(finish(d.move(OPERATOR, 'continue'))).toBe('ABCC');
  });

  it('repeats nothing when it was only its branch that failed', () => {
    const list = rows('A');
    const d = begin({ branch: { value: 'outputs.pay[0].id', cases: { 7: 'end' } } });
    expect(finish(repaired(d.reply({ rows: list }).reply({ id: 1 }), list))).toBe('A');
  });

  it('repeats nothing when it went on past a failed item', () => {
    const branch = {
      value: 'outputs.pay.exists(p, has(p.error))',
      cases: { true: 'repair', false: 'end' },
    };
    const d = firstPass(begin({ on_item_failure: 'continue', branch }));
    expect(JSON.parse(d.run.outputs.get('pay').json)[2].error.code).toBe('TOOL_FAILED');
    expect(finish(repaired(d, rows('A', 'B', 'C')))).toBe('ABCC');
  });

  it('asks for the approval of the unfinished items alone', () => {
    const d = begin({ side_effect: true })
      .reply({ rows: rows('A', 'B') })
      .move(APPROVER, 'approve');
    expect(repaired(d.reply().fail('refused'), rows('A', 'B')).run.wait.requests).toHaveLength(1);
  });

  it('resumes a child that left a write, and starts anew one that left none', () => {
    const members = ['a', 'b'].map((id) => ({ id, tool: 'start' }));
    const d = drive(
      {
        tools: { start: { kind: 'agent', invoke: { route_id: 'child' } } },
        stages: [
          { id: 'both', parallel: members, again: 'unfinished', on_failure: 'repair', next: 'end' },
          { id: 'repair', type: 'human_gate', next: 'both' },
        ],
      },
      {},
      ...documents({ id: 'child', stages: [{ id: 'only', llm_role: 'synthesis' }] }),
    );
    for (const call of d.run.calls) d.startChild(call);
    d.endChild('failed', { lastingWrite: true }).endChild('failed').move(APPROVER, 'approve');
    expect(d.run.calls.map(({ child }) => child)).toEqual(['child-1', undefined]);
  });
});

describe('a child that failed and is entered again', () => {
  const start = { kind: 'agent', invoke: { route_id: 'child' } };
  const childWith = (pay = {}) =>
    documents({ id: 'child', tools: { pay }, stages: [{ id: 'pay', tool: 'pay' }] });
  const form = { type: 'object', properties: { n: { type: 'number' } } };
  const input = { sum: 'has(outputs.repair) && has(outputs.repair.n) ? outputs.repair.n : 1' };
  const list = (again, more: object = { next: 'end' }) => ({
    stages: [
      { id: 'go', tool: 'start', input, again, on_failure: 'repair', ...more },
      { id: 'repair', type: 'human_gate', gate: { form }, next: 'go' },
    ],
  });
  const repair = { target: 'a', actor: 'human', input_schema: form };
  const executor = { kind: 'tool', subject: 'start' };
  const go = (again) => ({ target: 'end', actor: 'deterministic', executor, input, again });
  const FORMS = [
    ['a stage list', 'approve', list],
    [
      'a move after the failure',
      'repair',
      (again) => ({ states: { a: { transitions: { go: go(again) }, on_failure: { repair } } } }),
    ],
    [
      'a state with a transition of the same name',
      'repair',
      (again) => ({
        states: {
          a: { transitions: { go: go(again) }, on_failure: { default: 'b' } },
          b: { transitions: { go: { target: 'c', actor: 'deterministic' } } },
          c: { transitions: { repair } },
        },
      }),
    ],
  ] as const;
  const begin = (workflow, child = childWith()) =>
    drive({ tools: { start }, ...workflow }, {}, ...child);
  const spoil = (d) => d.startChild().endChild('failed', { lastingWrite: true });

  describe.each(FORMS)('by way of %s', (_, back, workflowWith) => {
    it('is resumed, however often it fails', () => {
      const d = spoil(spoil(begin(workflowWith('unfinished'))).move(APPROVER, back));
      expect(d.move(APPROVER, back).call.child).toBe('child-1');
      expect(d.startChild().endChild('completed').run.finished.size).toBe(0);
    });

    it('is resumed under a stored plan that says nothing', () => {
      const { plan } = begin(workflowWith('unfinished'));
      const stored = JSON.parse(JSON.stringify(plan).replace(',"again":"unfinished"', ''));
      expect(stored).not.toEqual(plan);
      expect(spoil(new Drive(stored)).move(APPROVER, back).call.child).toBe('child-1');
    });

    it('goes to an operator if its goal has changed', () => {
      const d = spoil(begin(workflowWith('unfinished'))).move(APPROVER, back, { n: 2 });
      expect(d.run.wait).toMatchObject({
        failure: { code: 'ITEMS_CHANGED' },
        requests: [{ request: { body: '{"sum":1}' } }],
      });
      expect(d.move(OPERATOR, 'continue').call.child).toBeUndefined();
    });

    it('is started anew if it left no write, or with again: all', () => {
      const clean = begin(workflowWith('unfinished')).startChild().endChild('failed');
      for (const d of [clean, spoil(begin(workflowWith('all')))])
        expect(d.move(APPROVER, back).call.child).toBeUndefined();
    });
  });

  it('is the same child through retries and repairs in turn', () => {
    const d = spoil(spoil(begin(FORMS[1][2]('unfinished'))).move(REQUESTER, 'retry'));
    spoil(spoil(d.move(APPROVER, 'repair')).move(REQUESTER, 'retry'));
    expect(d.move(APPROVER, 'repair').call.child).toBe('child-1');
    expect(d.run.children.size).toBe(1);
  });

  it('is not run again when only its branch failed, unless it cannot write', () => {
    const branch = { value: 'outputs.go.result', cases: { other: 'end' } };
    const again = (d) => d.startChild().endChild('completed').move(APPROVER, 'approve').run.calls;
    expect(again(begin(list('unfinished', { branch })))).toEqual([]);
    const reader = begin(list(undefined, { branch }), childWith({ effect: 'read' }));
    expect(again(reader)).toHaveLength(1);
  });
});

describe('a written model stage that fails after a write', () => {
  const after = (...stages) =>
    drive({
      tools: { pay: {}, undo: {} },
      stages: [{ id: 'pay', tool: 'pay', compensate: 'undo' }, ...stages],
    })
      .reply()
      .fail('refused');
  const check = {
    id: 'check',
    llm_role: 'classify',
    labels: ['ok', 'bad'],
    branch: { value: 'outputs.check.label', cases: { ok: 'end', bad: 'reject' } },
  };
  const letter = { id: 'letter', llm_role: 'synthesis' };

  it('waits for an operator, who may not skip a check', () => {
    const d = after(check);
    expect(d.moves(OPERATOR)).toEqual(['retry', 'abandon']);
    expect(d.move(OPERATOR, 'retry').say('bad').call.purpose).toBe('compensate');
  });

  it('is compensated once it is abandoned', () => {
    expect(after(check).move(OPERATOR, 'abandon').reply().run.error.code).toBe('ABANDONED');
  });

  it('may be skipped only if nothing later reads it or can reject', () => {
    expect(after(letter).move(OPERATOR, 'skip').run).toMatchObject({
      status: 'completed',
      warnings: { length: 1 },
    });
    const reader = { id: 'send', tool: 'pay', input: { text: 'outputs.letter.text' } };
    for (const later of [reader, { id: 'review', type: 'human_gate' }]) {
      expect(after(letter, later).moves(OPERATOR)).not.toContain('skip');
    }
  });

  it('follows an on_failure that is written', () => {
    expect(after({ ...letter, on_failure: 'fail' }).call.purpose).toBe('compensate');
  });
});

describe('on_failure with cases', () => {
  const on_failure = { cases: { HTTP_409: 'duplicate' }, default: 'escalate' };
  const input = { seen: '[calls.pay.status, calls.pay.error.code, calls.pay.error.body.id]' };
  const begin = (more = {}) =>
    drive({
      tools: { pay: {}, log: { send: ['seen'] } },
      stages: [
        { id: 'pay', tool: 'pay', on_failure, next: 'end', ...more },
        { id: 'duplicate', tool: 'log', input },
      ],
    });
  const CONFLICT = { code: 'HTTP_409', status: 409, detail: '{"id":"p1"}' };

  it('goes by the code, and tells the next stage what the service said', () => {
    const d = begin();
    expect(d.fail('refused', d.call, CONFLICT).body).toEqual({ seen: [409, 'HTTP_409', 'p1'] });
    expect(begin().fail('refused').run.wait.reason).toBe('escalated');
  });

  it('takes the default when the items of a fan-out fail in different ways', () => {
    const d = begin({ for_each: '[1, 2]' });
    expect(d.fail('refused', d.call, CONFLICT).fail('refused').run.wait.reason).toBe('escalated');
  });

  it('leaves the other codes to the agent in a state machine', () => {
    const pay = {
      target: 'end',
      actor: 'deterministic',
      executor: { kind: 'tool', subject: 'pay' },
    };
    const machine = () =>
      drive({
        tools: { pay: {} },
        states: { a: { transitions: { pay }, on_failure: { cases: { HTTP_409: 'reject' } } } },
      });
    const d = machine();
    expect(d.fail('refused', d.call, CONFLICT).run.status).toBe('rejected');
    expect(machine().fail('refused').moves(REQUESTER)).toContain('retry');
  });
});

describe('with on_item_failure: continue', () => {
  const begin = () =>
    drive(
      {
        tools: { pay: {} },
        stages: [
          {
            id: 'pay',
            tool: 'pay',
            for_each: 'goal.rows',
            input: { to: 'item.to' },
            on_item_failure: 'continue',
          },
        ],
      },
      { rows: [{}, { to: 'B' }] },
    );

  it('an item whose request cannot be built stops no other', () => {
    const [first, second] = JSON.parse(begin().reply({ id: 2 }).run.outputs.get('pay').json);
    expect([first.error.code, second]).toEqual(['EXPRESSION_FAILED', { id: 2 }]);
  });

  it('an unknown outcome still waits', () => {
    expect(begin().fail('interrupted').run.wait.reason).toBe('outcome_unknown');
  });
});

describe('a reply that was lost', () => {
  const input = {
    ref: 'outputs.pay.payment.id',
    note: 'has(outputs.pay.note) ? outputs.pay.note : ""',
  };
  const lost = (pay = {}, more = {}) =>
    drive({
      tools: { pay, tell: { send: ['ref', 'note'] }, ...more },
      stages: [
        { id: 'pay', tool: 'pay' },
        { id: 'tell', tool: 'tell', input },
      ],
    }).fail('interrupted');

  it('is confirmed only with the fields that later steps read', () => {
    const d = lost();
    const decision = d.run.wait;
    const schema = JSON.parse(
      argumentsSchemaOf(d.plan.workflow, d.run, decision, decision.offers[0]),
    );
    expect(schema.properties.output.required).toEqual(['payment']);
    for (const args of [undefined, { output: {} }, { output: { payment: {} } }]) {
      expect(d.tryMove(OPERATOR, 'confirm_done', args).code).toBe('INVALID_ARGUMENTS');
    }
    expect(d.move(OPERATOR, 'confirm_done', { output: { payment: { id: 7 } } }).body.ref).toBe(7);
  });

  it('goes to an operator when reconcile lacks them', () => {
    const d = lost({ reconcile: 'find' }, { find: { effect: 'read' } });
    expect(d.reply({ done: true }).run.wait.reason).toBe('outcome_unknown');
  });
});

it('a model that decides may retry one step three times', () => {
  const pay = { target: 'end', actor: 'deterministic', executor: { kind: 'tool', subject: 'pay' } };
  const d = drive({
    route: { decided_by: 'model' },
    tools: { pay: {} },
    states: { a: { transitions: { pay } } },
  });
  for (let n = 0; n < 3; n++) d.fail('refused').choose('retry');
  expect(d.fail('refused').moves(OPERATOR)).toEqual(['retry', 'abandon']);
});
