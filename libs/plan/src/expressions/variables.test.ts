import { JsonNode, trustJson } from '@interlock/json';
import { expect, it } from 'vitest';
import { compileExpression, evaluate } from './compile-expression';

const node = (text) => new JsonNode(trustJson(text));
const at = Date.parse('2026-06-09T22:30:00Z');
const scope = {
  goal: node('{"a":null,"n":1,"lines":[{"a":null}]}'),
  outputs: new Map([['empty', node('null')]]),
  now: at + 1_500,
  run: { id: 'r1', initiator: 'user-1', startedAt: at - 3_600_000 },
  decisions: new Map([['manager', { move: 'approve', by: ['user-2'], comments: ['fine'], at }]]),
  calls: new Map([['pay', node('{"status":409,"error":{"body":{"owed":10.10}}}')]]),
  signals: new Map([['ruled', node('{"won":true,"fee":1.50}')]]),
  scheduledAt: at,
  body: node('{"case":{"id":7615917337495251231}}'),
  headers: node('{"webhook-id":"msg_1"}'),
  sent: node('{"id":7615917337495251231}'),
  reply: node('{"limit":20.00}'),
  request: node('{"id":7615917337495251231,"amount":19.99}'),
};

it.each([
  ['now', '"2026-06-09T22:30:01.500Z"'],
  ['run', '{"id":"r1","initiator":"user-1","started_at":"2026-06-09T21:30:00Z"}'],
  ['now - run.started_at > duration("1h")', 'true'],
  ['decisions.manager.by', '["user-2"]'],
  ['decisions.manager.at', '"2026-06-09T22:30:00Z"'],
  ['decisions.manager.at < now && !(run.initiator in decisions.manager.by)', 'true'],
  ['decisions.manager.move + ": " + decisions.manager.comments[0]', '"approve: fine"'],
  ['has(decisions.other) || has(calls.other)', 'false'],
  ['calls.pay.error.body.owed', '10.10'],
  ['calls.pay.status == 409', 'true'],
  ['signals.ruled.fee', '1.50'],
  ['signals', '{"ruled":{"won":true,"fee":1.50}}'],
  ['signals.ruled.won && !has(signals.other)', 'true'],
  ['string(scheduled_at - duration("24h"))', '"2026-06-08T22:30:00Z"'],
  ['body.case.id', '7615917337495251231'],
  ['headers["webhook-id"] + "/" + string(body.case.id)', '"msg_1/7615917337495251231"'],
  ['reply.limit', '20.00'],
  ['sent.id == request.id && request.amount <= reply.limit', 'true'],
])('gives %s as %s', (source, json) => expect(evaluate(source, scope)).toBe(json));

it.each([
  ['goal.lines.map(l, l.id)', 'goal.lines.*.id'],
  ['goal.lines.map(l, 1)', 'goal.lines'],
  ['goal.lines.filter(l, l.ok)', 'goal.lines.*.ok goal.lines'],
  ['goal.lines.filter(l, l.ok)[0].id', 'goal.lines.*.ok goal.lines.*.id'],
  ['goal.lines.filter(l, l.ok).map(m, m.id)', 'goal.lines.*.ok goal.lines.*.id'],
  ['goal.lines.map(l, l.ok, l.part).all(p, p.id > 1)', 'goal.lines.*.ok goal.lines.*.part'],
  ['goal.a.exists(x, x.b.exists_one(x, x.c == item))', 'goal.a.*.b.*.c item'],
  ['goal.a.map(goal, goal.b)', 'goal.a.*.b'],
  ['goal.rates[args.currency].value', 'args.currency goal.rates.*.value'],
  ['has(goal.a) && size(calls.pay.error) > 0', 'calls.pay.error'],
])('follows %s to %s', (source, paths) => {
  const { deepReads } = compileExpression(source);
  expect(deepReads.map((path) => path.join('.')).join(' ')).toBe(paths);
});

it('names the new variables among the paths that it reads and tests', () => {
  const { reads, tests } = compileExpression('has(calls.pay) && decisions.manager.at < now');
  expect(reads).toEqual([['decisions', 'manager', 'at'], ['now']]);
  expect(tests).toEqual([['calls', 'pay']]);
});

it('takes no type or function with a dot in its name for a variable', () => {
  const source = 'type(now) == google.protobuf.Timestamp ? strings.quote(run.id) : ""';
  expect(compileExpression(source).reads).toEqual([['now'], ['run', 'id']]);
  expect(evaluate(source, scope)).toBe('"\\"r1\\""');
});

it.each([
  ['has(goal.a)', 'true', 'false'],
  ['"a" in goal', 'true', 'false'],
  ['has(outputs.empty)', 'true', 'false'],
  ['goal.lines.all(l, has(l.a))', 'true', 'false'],
  ['has({"a": null}.a)', 'true', 'false'],
  ['null in [goal.a]', 'true', 'true'],
  ['has(goal.n)', 'true', 'true'],
  ['has(goal.b) || has(args.b)', 'false', 'false'],
])('gives %s as %s, and as %s where null is absent', (source, usual, whereAbsent) => {
  expect(evaluate(source, scope)).toBe(usual);
  expect(evaluate(source, { ...scope, nullIsAbsent: true })).toBe(whereAbsent);
});

it.each(['has(goal.a.b)', 'has(goal.n.b)', 'has(run.id.b)'])(
  'fails %s, which looks into no map, unless null is absent',
  (source) => {
    expect(() => evaluate(source, scope)).toThrow('not a map');
    expect(evaluate(source, { ...scope, nullIsAbsent: true })).toBe('false');
  },
);
