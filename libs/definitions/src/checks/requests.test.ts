import { validate } from '@interlock/plan';
import { describe, expect, it } from 'vitest';
import { readDocuments, readStoredDocument } from '../documents/read-documents';
import { Hydration } from '../hydration';
import {
  agent,
  check,
  compiled,
  errorCodes,
  fileText,
  routeOf,
  routeWith,
  said,
  tool,
} from '../testing/files';

const capability = (id, more) => ({
  capability: id,
  invoke: { service: 'bank', url: `/${id}` },
  ...more,
});
const listing = (...names) => ({ properties: Object.fromEntries(names.map((name) => [name, {}])) });
const get = (url) => ({ service: 'bank', method: 'GET', url });
const PAY = [{ id: 'p', tool: 'pay' }];
const payTool = (more, ...others) =>
  compiled(...routeWith(PAY, [capability('pay', more), ...others])).plan.workflow.tools[0];
const DRAFT_7 = 'http://json-schema.org/draft-07/schema#';

const COMPOSED = [
  { ...listing('amount'), allOf: [listing('currency')] },
  { anyOf: [listing('amount'), listing('currency')] },
  { ...listing('amount'), oneOf: [{ ...listing('currency'), required: ['currency'] }] },
  { if: listing('amount'), then: listing('currency') },
  { if: listing('amount'), else: listing('currency') },
  { ...listing('amount'), dependentSchemas: { amount: listing('currency') } },
  {
    $ref: '#/$defs/a~1b',
    $defs: { 'a/b': { ...listing('amount'), allOf: [listing('currency')] } },
  },
  {
    $ref: 'money',
    $defs: {
      m: {
        $id: 'money',
        allOf: [{ $ref: '#/$defs/n' }],
        $defs: { n: listing('amount', 'currency') },
      },
    },
  },
  { $schema: DRAFT_7, $ref: '#/definitions/a', definitions: { a: listing('amount', 'currency') } },
];

describe('a tool is sent', () => {
  it.each(COMPOSED)('the properties of %j', (schema) =>
    expect(payTool({ input_schema: schema }).fields).toEqual(['amount', 'currency']),
  );

  it.each([
    [{ send: ['amount'] }, ['amount']],
    [{ send: [] }, []],
    [{ send: 'all' }, undefined],
    [{ send: ['amount'], input_schema: listing('amount', 'memo') }, ['amount']],
    [{ send: 'all', input_schema: listing('amount') }, undefined],
    [{ send: ['id', 'page'], invoke: get('/a/{id}') }, ['id', 'page']],
    [{ invoke: get('/a/{id}') }, undefined],
  ])('what %j names', (more, fields) => expect(payTool(more).fields).toEqual(fields));

  it('only its own fields when it reconciles', () => {
    const reconciled = (send) =>
      payTool({ send: ['id', 'amount'], reconcile: 'find' }, tool('find', { send }));
    expect(reconciled(['id']).reconcileFields).toEqual(['id']);
    expect(reconciled('all').reconcileFields).toBeUndefined();
  });
});

describe('a capability that does not say what it is sent', () => {
  it('is refused with the line to write', () => {
    expect(said(capability('pay', { invoke: { service: 's', url: '/cards/{id}' } }))).toEqual([
      expect.stringMatching(/^BODY_NOT_STATED "pay" .* write "send: \[id, <field>\]"/),
    ]);
  });

  it.each([
    { invoke: { service: 's', method: 'DELETE', url: '/a' } },
    { invoke: { service: 's', rpc: 'a.B/C' } },
    { input_schema: { type: 'object', required: ['a'] } },
  ])('is refused with %j', (more) =>
    expect(errorCodes(check(capability('t', more)))).toEqual(['BODY_NOT_STATED']),
  );

  const codesOver = (stored, documents) => {
    const published = stored.map((document) => ({
      ...readStoredDocument({ path: 'stored', text: fileText([document]) }),
      version: 1,
    }));
    const reading = readDocuments([{ path: 'f.yaml', text: fileText(documents) }]);
    const { problems } = new Hydration(reading, undefined, {
      published: { documents: published, routes: [], versions: [] },
    });
    return problems.list().map(({ code }) => code);
  };

  it.each([
    [{ id: 'a', tool: 'old' }, ['BODY_NOT_STATED']],
    [{ id: 'a', type: 'human_gate', gate: { notify: 'old' } }, ['BODY_NOT_STATED']],
    [{ id: 'a', tool: 'new', compensate: 'old' }, ['BODY_NOT_STATED']],
    [{ id: 'a', tool: 'unsure' }, ['BODY_NOT_STATED']],
    [{ id: 'a', tool: 'new' }, []],
  ])('stays published, and stops only a route that calls it: %j', (stage, codes) => {
    const old = capability('old', { controls: { trusted_inputs: [] } });
    const applied = [
      ...routeOf('r', [stage], ['old', 'new', 'unsure']),
      tool('new'),
      tool('unsure', { reconcile: 'old' }),
    ];
    expect(codesOver([old], applied)).toEqual(codes);
  });

  it('is still read when it breaks other rules that are newer than it', () => {
    const old = capability('old', {
      invoke: { service: 's', url: '/a/{id}' },
      input_schema: { allOf: [listing('amount')] },
      controls: { trusted_inputs: ['ammount'] },
      retry: { backoff: '0ms' },
    });
    expect(codesOver([old], [tool('new')])).toEqual([]);
  });
});

describe('a field that would never be sent', () => {
  const after = (entry) => ({ send: ['id'], controls: { after: [{ tool: 'screen', ...entry }] } });

  it.each([
    [{ send: ['amount'], invoke: { service: 's', url: '/a/{id}' } }, 'write "send: [amount, id]"'],
    [
      { send: ['amount'], input_schema: { allOf: [{ required: ['id'] }] } },
      'write "send: [amount, id]"',
    ],
    [
      { input_schema: { ...listing('a'), anyOf: [{ required: ['id'] }] } },
      '"id" is not among the properties',
    ],
    [
      { send: ['id'], input_schema: { ...listing('a'), additionalProperties: false } },
      'refuses the field "id"',
    ],
    [
      { send: 'all', input_schema: { ...listing('a'), additionalProperties: false } },
      '"send: all" cannot stand',
    ],
    [{ send: 'all', invoke: get('/a') }, 'a GET gets only the fields that are named'],
    [{ send: 'al' }, 'must be a list of fields, such as [amount], or all'],
    [{ send: ['amount'], controls: { trusted_inputs: ['ammount'] } }, 'did you mean "amount"?'],
    [{ send: 'all', controls: { trusted_inputs: ['amount'] } }, 'as in "send: [amount]"'],
    [{ send: ['amount'], reconcile: 'screen' }, '"screen" needs the field "customer"'],
    [after({ match: ['id'] }), '"screen" lists no field "id"'],
    [after({ match: ['customer'] }), '"pay" lists no field "customer"'],
    [after({ require: 'request.amount < 5' }), '"pay" lists no field "amount"'],
    [after({ require: 'reply.verdikt == "ok"' }), 'did you mean "verdict"?'],
    [after({ require: 'reply.verdict' }), 'boolean is needed here'],
    [after({ require: 'goal.ok' }), 'only sent, reply, request'],
    [after({ require: 'round(request.id) > 1' }), 'INVALID_EXPRESSION'],
    [after({ require: 'reply.' }), 'this is not CEL'],
  ])('is refused in %j', (more, text) => {
    const screen = capability('screen', {
      invoke: get('/screen/{customer}'),
      output_schema: { properties: { verdict: { type: 'string' } } },
    });
    expect(said(capability('pay', more), screen)).toEqual([expect.stringContaining(text)]);
  });

  it.each([
    { tool: 'pay', input: { memo: '"x"' } },
    { tool: 'pay', compensate: { tool: 'pay', input: { memo: '"x"' } } },
  ])('is refused in the input of %j', (stage) => {
    expect(
      said(...routeWith([{ id: 'a', ...stage }], [tool('pay', { send: ['amount'] })])),
    ).toEqual([
      'UNKNOWN_FIELD the tool\'s "send" has no field "memo"; write "send: [amount, memo]"',
    ]);
  });
});

describe('a goal_schema', () => {
  const ANSWER = [{ id: 'a', llm_role: 'synthesis' }];
  const schemaOf = (schema) =>
    compiled(...routeOf('r', ANSWER, [], { goal_schema: schema })).plan.workflow.goalSchema;
  const GOAL = '{"amount":1,"currency":"EUR"}';
  const WIDER = '{"amount":1,"currency":"EUR","to_account":"x"}';

  it.each([
    listing('amount', 'currency'),
    { ...listing('amount'), required: ['currency'] },
    { ...listing('amount'), allOf: [{ patternProperties: { '^cur': {} } }] },
    ...COMPOSED,
  ])('%j takes its own fields and no other', (written) => {
    const schema = schemaOf(written);
    expect([validate(schema, GOAL), validate(schema, WIDER)]).toEqual([
      undefined,
      expect.stringContaining('to_account'),
    ]);
  });

  it.each([
    { type: 'object', required: ['amount'] },
    { ...listing('amount'), additionalProperties: true },
    { ...listing('amount'), unevaluatedProperties: { type: 'string' } },
    { $ref: '#/$defs/a', $defs: { a: { ...listing('amount'), additionalProperties: true } } },
  ])('%j is kept as it was written', (written) =>
    expect(JSON.parse(schemaOf(written))).toEqual(written),
  );

  it('makes it an error to read a field that it refuses', () => {
    const stages = [{ ...ANSWER[0], input: { to: 'goal.to_account' } }];
    expect(errorCodes(check(...routeOf('r', stages, [], { goal_schema: COMPOSED[0] })))).toEqual([
      'UNKNOWN_FIELD',
    ]);
  });

  it.each([
    [{ input: { amount: '1', memo: '"x"' } }, {}, 'route "kid" refuses "memo" in its goal'],
    [{}, { send: ['amount', 'memo'] }, 'route "kid" refuses "memo" in its goal'],
    [{}, {}, 'route "kid" requires "amount" in its goal'],
    [{}, { input_schema: COMPOSED[0] }, undefined],
    [{}, { send: ['amount'] }, undefined],
  ])('of a child is checked against %j and %j', (stage, more, text) => {
    const schema = { allOf: [{ ...listing('amount', 'currency'), required: ['amount'] }] };
    const kid = routeOf('kid', ANSWER, [], { goal_schema: schema });
    expect(
      said(...routeWith([{ id: 'c', tool: 'kid', ...stage }], [agent('kid', more), ...kid])),
    ).toEqual(text ? [expect.stringContaining(text)] : []);
  });
});

describe('a retry', () => {
  it.each([
    [undefined, [undefined, 200, 15_000, 60_000]],
    [{ attempts: 20 }, [20, 200, 15_000, 60_000]],
    [{ attempts: 4, backoff: '1m' }, [4, 60_000, 240_000, 840_000]],
    [{ backoff: '1m' }, [undefined, 60_000, 120_000, 360_000]],
    [{ attempts: 4, backoff: '1m', max_backoff: '1m' }, [4, 60_000, 60_000, 360_000]],
    [{ within: '5m', max_backoff: '50ms' }, [undefined, 50, 50, 300_000]],
  ])('written %j has the attempts, first wait, longest wait and window %j', (retry, expected) => {
    const { attempts, backoffMs, maxBackoffMs, withinMs } = payTool({ send: [], retry }).retry;
    expect([attempts, backoffMs, maxBackoffMs, withinMs]).toEqual(expected);
  });

  it.each([
    { backoff: '2s', max_backoff: '1s' },
    { backoff: '2s', within: '1s' },
    { backoff: '0ms' },
  ])('written %j is refused on a capability, a corpus and a model', (retry) => {
    const corpus = { corpus: 'c', invoke: { service: 's', url: '/c' }, retry };
    const route = routeOf('r', [{ id: 'a', llm_role: 'synthesis' }], [], { model: { retry } });
    expect(errorCodes(check(tool('t', { retry }), corpus, ...route))).toEqual(
      Array(3).fill('INVALID_VALUE'),
    );
  });
});
