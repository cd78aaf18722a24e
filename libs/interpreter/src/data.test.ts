import { childPlan } from '@interlock/plan';
import { describe, expect, it } from 'vitest';
import { childEnded, inheritance } from '.';
import { APPROVER, documents, Drive, drive, REQUESTER } from './testing/drive';

const CARD = '4111111111111111';
const IBAN = 'DE89370400440532013000';
const start = { kind: 'agent', invoke: { route_id: 'child' } };

function childOf(parent) {
  const { plan, run, call } = parent;
  const child = new Drive(
    childPlan(plan, 'child'),
    call.request.body,
    inheritance(plan, run, call),
  );
  parent.startChild();
  return { child, finish: () => parent.apply(childEnded(child.run, call.id, parent.now)) };
}

describe('a redacted value', () => {
  it('comes back from a child as itself, and stays masked in prompts', () => {
    const states = { done: { terminal: true, result: '{"iban": goal.iban}' } };
    const d = drive(
      {
        route: { redact: ['goal.iban'] },
        tools: { start, pay: { send: ['to'] } },
        stages: [
          { id: 'look', tool: 'start', input: { iban: 'goal.iban' } },
          { id: 'pay', tool: 'pay', input: { to: 'outputs.look.result.iban' } },
        ],
      },
      { iban: IBAN },
      ...documents({ id: 'child', states }),
    );
    childOf(d).finish();
    expect(d.body).toEqual({ to: IBAN });
    expect(d.reply().prompt).not.toContain(IBAN);
  });

  it("that only the child redacts is masked in the parent's prompts too", () => {
    const states = {
      ask: {
        transitions: {
          find: {
            target: 'done',
            actor: 'deterministic',
            executor: { kind: 'tool', subject: 'find' },
          },
        },
      },
      done: { terminal: true, result: 'outputs.find' },
    };
    const more = documents({ id: 'child', states, tools: { find: { redact: ['iban'] } } });
    const d = drive({ tools: { start }, stages: [{ id: 'look', tool: 'start' }] }, {}, ...more);
    const { child, finish } = childOf(d);
    child.reply({ iban: IBAN });
    expect(finish().prompt).toContain('{"iban":"[redacted]"}');
  });

  it('goes only to the tools that name it, and no mask goes in its place', () => {
    const d = drive(
      {
        tools: { log: {}, charge: { send: ['card'], redact: ['card'] }, tell: {} },
        stages: ['log', 'charge', 'tell'].map((id) => ({ id, tool: id })),
      },
      { card: CARD, amount: 5 },
    );
    expect(d.body).toEqual({ amount: 5, notes: [] });
    expect(d.reply({ message: 'ok' }).body).toEqual({ card: CARD });
    expect(d.reply({ card: CARD, why: `card ${CARD} charged`, fee: 1 }).body).toEqual({
      amount: 5,
      notes: ['ok', '{"fee":1}'],
    });
  });

  const noted = (reply) =>
    drive(
      {
        route: { redact: ['goal.salary', 'goal.name', 'goal.mail'] },
        tools: { look: {}, tell: {} },
        stages: ['look', 'tell'].map((id) => ({ id, tool: id })),
      },
      { salary: 2500, name: 'Anna', mail: 'a b@bank.example' },
    ).reply(reply);

  it('that is short changes no longer word or number', () => {
    const others = { acct: 'DE1250007', fee: 12500.5, m: 'Annabelle' };
    const d = noted({ ...others, amount: 2500 });
    expect(d.body.notes).toEqual([JSON.stringify(others)]);
    expect(d.reply().prompt).toContain(JSON.stringify({ ...others, amount: '[redacted]' }));
  });

  it.each([
    ['a text', { ref: 'Anna-7', n: 1 }, ['{"n":1}']],
    ['a name', { 'for Anna': 2, n: 1 }, ['{"n":1}']],
    ['a list', { sums: [1, 2500, 3], n: 1 }, ['{"n":1}']],
    ['a row', { rows: [{ to: 'Anna B', n: 1 }, { n: 2 }] }, ['{"rows":[{"n":1},{"n":2}]}']],
    ['a plain note', { message: 'pay 2500 of 9000' }, []],
  ])('in %s takes that whole out of the notes that a tool is sent', (_, reply, notes) => {
    const d = noted(reply);
    expect(d.body.notes).toEqual(notes);
    expect(d.appliedEvents.at(-1).after.calls).toEqual(d.run.calls);
  });

  it('is masked as a URL spells it', () => {
    const d = noted({ message: 'no /to/a%20b%40bank.example?q=a+b%40bank.example' });
    expect(d.reply().prompt).toContain('- no /to/[redacted]?q=[redacted]');
  });

  it("is kept from a child's tools that do not name it, under whatever name it came", () => {
    const more = documents({
      id: 'child',
      tools: { log: {} },
      stages: [{ id: 'log', tool: 'log' }],
    });
    const stages = [{ id: 'go', tool: 'start', input: { pan: 'goal.card', n: '1' } }];
    const d = drive(
      { route: { redact: ['goal.card'] }, tools: { start }, stages },
      { card: CARD },
      ...more,
    );
    expect(childOf(d).child.body).toEqual({ n: 1, notes: [] });
  });

  it('that is learnt late is masked in the notes that were made before', () => {
    const d = drive({
      tools: { first: {}, second: { redact: ['card'] } },
      stages: ['first', 'second'].map((id) => ({ id, tool: id })),
    });
    d.reply({ message: `uses ${CARD} today` }).reply({ card: CARD });
    expect(d.prompt).toContain('- uses [redacted] today');
    expect(d.appliedEvents.at(-1).after.calls).toEqual(d.run.calls);
  });
});

describe('a value on its way to a tool that redacts it', () => {
  const charge = { send: ['card'], redact: ['card'] };
  const states = {
    go: {
      transitions: {
        go: {
          target: 'end',
          actor: 'deterministic',
          executor: { kind: 'tool', subject: 'charge' },
        },
      },
    },
  };
  const copy = (card, more = {}) => ({ tool: 'charge', input: { card }, ...more });
  const rows = { rows: [{ pan: CARD, n: 1 }] };

  it.each([
    ['a reply, under the same name', {}, { card: CARD }, { tool: 'charge' }],
    ['a reply, under another name', {}, { pan: CARD }, copy('outputs.look.pan')],
    ['the goal, under another name', { my: { pan: CARD } }, {}, copy('goal.my.pan.trim()')],
    ['a list, by its place', rows, {}, copy('goal.rows[0].pan')],
    ['an item', rows, {}, copy('item.pan', { for_each: 'goal.rows' })],
    ['a filtered item', rows, {}, copy('item.pan', { for_each: 'goal.rows.filter(r, r.n > 0)' })],
    ['a mapped item', rows, {}, copy('item', { for_each: 'goal.rows.map(r, r.pan)' })],
    ['the goal, by way of a child', { pan: CARD }, {}, copy('goal.pan', { tool: 'start' })],
  ])('is kept from earlier tools and prompts when it is in %s', (_, goal, reply, last) => {
    const stages = [
      { id: 'look', tool: 'look' },
      { id: 'tell', tool: 'look' },
      { id: 'sort', llm_role: 'classify' },
      { id: 'last', ...last },
    ];
    const isChild = last.tool === 'start';
    const more = isChild ? documents({ id: 'child', states, tools: { charge } }) : [];
    const d = drive(
      { tools: { look: {}, ...(isChild ? { start } : { charge }) }, stages },
      goal,
      ...more,
    );
    d.reply(reply).reply().say();
    expect(JSON.stringify(d.sent)).not.toContain(CARD);
    if ('input' in last) expect(d.body).toEqual({ card: CARD });
    if (goal === rows) expect(d.sent[0].request.body).toContain('{"rows":[{"n":1}]');
  });
});

describe('a redacted field that comes with a move', () => {
  const schema = { type: 'object', properties: { card: { type: 'string' } } };
  const tools = { charge: { send: ['card'], redact: ['card'] }, tell: {} };
  const entered = { card: CARD, n: 1 };
  const call = (subject, target) => ({
    transitions: {
      [subject]: { target, actor: 'deterministic', executor: { kind: 'tool', subject } },
    },
  });
  const go = {
    target: 'b',
    actor: 'agent',
    input_schema: { ...schema, additionalProperties: true },
  };
  const states = { a: { transitions: { go } }, b: call('tell', 'c'), c: call('charge', 'end') };

  it("is a secret in an agent's arguments", () => {
    const d = drive({ tools, states }).move(REQUESTER, 'go', entered);
    expect(d.body.notes).toEqual(['{"n":1}']);
  });

  it("is a secret in the arguments of the route's model", () => {
    const d = drive({ route: { decided_by: 'model' }, tools, states });
    expect(d.choose('go', JSON.stringify(entered)).body.notes).toEqual(['{"n":1}']);
  });

  it.each([
    ['a gate', { type: 'human_gate' }],
    ['an approval', { tool: 'tell', side_effect: true }],
  ])('is a secret in the form of %s, where the route redacts it in the goal', (_, stage) => {
    const stages = [
      { id: 'ask', ...stage, gate: { form: schema } },
      { id: 'letter', llm_role: 'synthesis' },
    ];
    const d = drive({
      route: { redact: ['goal.card'] },
      tools: 'tool' in stage ? { tell: {} } : {},
      stages,
    });
    d.move(APPROVER, 'approve', { card: CARD });
    if (d.call.request.kind !== 'model') d.reply();
    expect(d.prompt).toContain('- {"card":"[redacted]"}');
  });
});

describe('a mask that a model repeats', () => {
  const extract = { id: 'read', llm_role: 'classify', output_schema: { type: 'object' } };
  const after = (...stages) =>
    drive(
      {
        route: { redact: ['goal.iban'] },
        tools: { pay: { send: ['to'] } },
        stages: [extract, ...stages],
      },
      { iban: IBAN },
    ).say('{"to":"[redacted]","line":"pay [redacted]","rows":["[redacted]"],"name":"shop"}');
  const pay = (to, more = {}) => ({ id: 'pay', tool: 'pay', input: { to }, ...more });
  const branch = { value: 'outputs.read.to == "x"', cases: { true: 'reject', false: 'pay' } };

  it.each([
    ['a request', [pay('outputs.read.to')]],
    ['a text in a request', [pay('outputs.read.line')]],
    ['a computed value', [pay('outputs.read.to.upperAscii()')]],
    ['an item', [pay('item', { for_each: 'outputs.read.rows' })]],
    ['a branch', [{ id: 'check', branch }, pay('goal.iban')]],
  ])('fails the step rather than stand in %s', (_, stages) => {
    expect(after(...stages).run.error.code).toBe('MASKED_VALUE');
  });

  it('does not undo an earlier write by itself', () => {
    const d = after({ ...pay('goal.iban'), id: 'first' }, pay('outputs.read.line')).reply({});
    expect(d.run.wait).toMatchObject({
      reason: 'escalated',
      failure: { code: 'MASKED_VALUE' },
    });
  });

  it('fails the step rather than be cut from a query', () => {
    const search = { id: 'search', llm_role: 'query_formulation', tool: 'find' };
    const asked = (query) =>
      drive(
        { route: { redact: ['goal.iban'] }, tools: { find: {} }, stages: [search] },
        { iban: IBAN },
      ).say(query);
    expect(asked('charges on [redacted]').run.error.code).toBe('MASKED_VALUE');
    expect(asked('charges').body.query).toBe('charges');
  });

  it('can be replaced in a text for people', () => {
    const line = 'outputs.read.line.replace("[redacted]", "****")';
    expect(after(pay(line)).body).toEqual({ to: 'pay ****' });
  });

  it('leaves the rest of the answer fit for use', () => {
    expect(after(pay('outputs.read.name')).body).toEqual({ to: 'shop' });
  });

  it("is refused in a move's arguments", () => {
    const go = { target: 'end', actor: 'agent', input_schema: { type: 'object' } };
    const d = drive(
      { route: { redact: ['goal.iban'] }, states: { a: { transitions: { go } } } },
      { iban: IBAN },
    );
    expect(d.tryMove(REQUESTER, 'go', { to: '[redacted]' }).code).toBe('INVALID_ARGUMENTS');
  });
});

describe('an item of a for_each', () => {
  const accounts = Array.from({ length: 200 }, (_, n) => ({ id: `account-${n}` }));
  const review = (list, more = {}) => ({
    id: 'review',
    llm_role: 'synthesis',
    for_each: list,
    ...more,
  });
  const ids = (text) => [...new Set(text.match(/account-\d+/g))];

  it.each(['outputs.list.accounts', 'outputs.list.accounts.filter(a, a.id != "")'])(
    'over %s is shown its own account, and the rest of the reply',
    (list) => {
      const d = drive({
        tools: { list: {} },
        stages: [{ id: 'list', tool: 'list' }, review(list)],
      });
      d.reply({ accounts, branch: 'north' });
      expect(ids(d.prompt)).toEqual(['account-0']);
      expect(d.prompt).toContain('{"branch":"north"}');
    },
  );

  it('is sent no list from the goal, nor its echo, and neither is its compensation', () => {
    const pay = {
      id: 'pay',
      tool: 'pay',
      for_each: 'goal.batch.rows',
      input: { to: 'item.id' },
      compensate: 'undo',
    };
    const stages = [{ id: 'echo', tool: 'echo' }, pay];
    const d = drive(
      { tools: { echo: {}, pay: {}, undo: {} }, stages },
      { batch: { rows: accounts, day: 1 } },
    );
    d.reply({ got: accounts });
    expect(d.body).toEqual({ batch: { day: 1 }, notes: [], to: 'account-0' });
    expect(ids(d.reply().run.undo.last().request.body)).toEqual([]);
  });

  it("is not shown the other items' outputs when an earlier for_each made its list", () => {
    const look = { id: 'look', tool: 'look', for_each: '[0, 1]', input: { n: 'item' } };
    const d = drive({ tools: { look: {} }, stages: [look, review('outputs.look')] });
    expect(ids(d.reply(accounts[0]).reply(accounts[1]).prompt)).toEqual(['account-0']);
  });

  it('gets the list if its input asks for it', () => {
    const d = drive(
      { stages: [review('goal.rows', { input: { all: 'goal.rows' } })] },
      { rows: accounts },
    );
    expect(ids(d.prompt)).toHaveLength(200);
  });
});

describe('a prompt', () => {
  const form = { type: 'object', properties: { credit: { type: 'number' } } };
  const letter = (gate, more = {}) =>
    drive(
      {
        tools: { quote: {} },
        stages: [
          { id: 'quote', tool: 'quote' },
          { id: 'review', type: 'human_gate', gate: { form }, ...gate },
          { id: 'letter', llm_role: 'synthesis', ...more },
        ],
      },
      { case: 7 },
    )
      .reply('{"credit":42.50}')
      .move(APPROVER, 'approve', { credit: 40 }).prompt;

  it("holds what an analyst's form changed, unless the gate is private", () => {
    expect(letter({})).toContain('- {"credit":42.50}\n- {"credit":40}');
    expect(letter({ private: true })).not.toContain('40');
  });

  it('holds only what the stage sees', () => {
    expect(letter({}, { sees: ['review'] })).toBe('prior stage outputs:\n- {"credit":40}');
    expect(letter({}, { sees: ['goal'] })).toBe('goal: {"case":7}');
  });
});

it('`calls` has the error of an item that its for_each went on past', () => {
  const each = { id: 'each', tool: 'pay', for_each: '[1, 2]', on_item_failure: 'continue' };
  const input = { code: 'has(calls.each.error) ? calls.each.error.code : "none"' };
  const begin = () =>
    drive({
      tools: { pay: { send: ['n'] }, tell: { send: ['code'] } },
      stages: [
        { ...each, input: { n: 'item' } },
        { id: 'tell', tool: 'tell', input },
      ],
    });
  expect(begin().fail('refused').reply().body).toEqual({ code: 'TOOL_FAILED' });
  expect(begin().reply().reply().body).toEqual({ code: 'none' });
});

it('a reconcile tool gets only the fields that it names', () => {
  const d = drive(
    {
      tools: { pay: { reconcile: 'find' }, find: { send: ['id'], effect: 'read' } },
      stages: [{ id: 'pay', tool: 'pay' }],
    },
    { id: 1, amount: 5 },
  );
  expect(d.fail('interrupted').body).toEqual({ id: 1 });
});

it('a payment is not sent when its amount cannot be read', () => {
  const branch = { value: 'double(goal.amount) > 100', cases: { true: 'review', false: 'pay' } };
  const stages = [
    { id: 'size', branch },
    { id: 'review', type: 'human_gate' },
    { id: 'pay', tool: 'pay' },
  ];
  const d = drive({ tools: { pay: {} }, stages }, { amount: '1,250.00' });
  expect(d.run).toMatchObject({ error: { code: 'EXPRESSION_FAILED' }, callLog: { size: 0 } });
});
