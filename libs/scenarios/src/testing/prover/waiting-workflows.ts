// Routes around `pay` with waits, polls, questions, interrupts, reminders, extra moves and deadlines.
import fc from 'fast-check';
import { inputOf, merged, output, pick, rarely, routesOf, stage, target } from './workflows';

const interruptTo = (next) => next.map((where) => [{ signal: 'stop', key: "'k'", next: where }]);

const endings = (next = target) =>
  fc.record({
    timeout: pick('90m'),
    on_timeout: fc.option(next, { nil: undefined }),
    interrupt: rarely(interruptTo(next)),
  });

const waitFor = (next?) => merged(pick({ signal: 'go', key: "'k'" }), endings(next));

const pollOf = (id, next?) =>
  merged(
    fc.record({ until: pick('true', `!outputs.${id}.hit`), every: pick('1h') }),
    endings(next),
  );

const question = (next?) =>
  merged(
    fc.record({
      question: pick("'?'"),
      form: pick({ type: 'object' }),
      who: pick(undefined, ['treasury']),
    }),
    endings(next),
  );

const pause = (id, next?) =>
  fc.oneof(
    fc.record({ wait: waitFor(next) }),
    fc.record({
      wait: fc.record({ for: pick('1h'), interrupt: rarely(interruptTo(next ?? target)) }),
    }),
    fc.record({ tool: pick('screen'), poll: pollOf(id, next) }),
    fc.record({ ask: question(next) }),
    fc.record({ set: fc.record({ amount: output }) }),
  );

const named = (id, keys) => merged(pick({ id }), keys);

const busyGate = (next, more = {}) =>
  fc.record({
    roles: pick(['treasury']),
    interrupt: fc.option(interruptTo(next), { nil: undefined }),
    remind: rarely(
      pick([{ after: '1h', add_roles: ['approver'] }], [{ after: '1h', notify: 'alias' }]),
    ),
    ...more,
  });

const PAY = { id: 'c', tool: 'pay' };
const onOrOut = pick('b', 'c', 'reject', 'reject');

/** Each way out of the gate may lead to the call. */
const gatedCall = fc
  .tuple(
    fc.record({
      id: pick('a'),
      type: pick('human_gate'),
      gate: busyGate(onOrOut, {
        moves: rarely(fc.record({ send_back: fc.record({ next: onOrOut }) })),
      }),
      next: pick('b', 'c', 'c'),
    }),
    named('b', pause('b', pick('c', 'reject'))),
    pick(PAY),
  )
  .map(([gate, between, call]) =>
    JSON.stringify(gate).includes('"b"') ? [gate, between, call] : [gate, call],
  );

const approvedCall = fc.tuple(
  named('a', pause('a', pick('c', 'reject'))),
  merged(
    pick(PAY),
    fc.record({ side_effect: pick(true), gate: busyGate(pick('a', 'c', 'reject')) }),
  ),
);

/** A screening that may be a poll, and a wait between the branch on it and the call. */
const screenedCall = fc.tuple(
  fc.record({
    id: pick('a'),
    tool: pick('screen'),
    poll: fc.option(pollOf('a', onOrOut), { nil: undefined }),
    branch: pick({ value: 'size(outputs.a) > 0', cases: { true: 'b' }, default: 'reject' }),
  }),
  named('b', pause('b', pick('c', 'reject'))),
  pick(PAY),
);

/** The amount comes from an answer, a signal or a model, perhaps through `set`. */
const suppliedCall = fc.tuple(
  named(
    'a',
    fc.oneof(
      pause('a', pick('b', 'reject')),
      pick({ llm_role: 'classify' }),
      fc.record({ ask: question(pick('b')) }),
    ),
  ),
  pick({ id: 'b', set: { amount: 'has(outputs.a) ? outputs.a : 0' } }),
  merged(pick(PAY), fc.record({ input: pick({ amount: 'outputs.b.amount' }) })),
);

const anyStage = (id) => fc.oneof(stage(id, pick('pay', 'screen', 'other')), named(id, pause(id)));

/** The same steps as a state machine, where a gate is a person's move. */
function asStates(stages) {
  const states = stages.map(({ id, tool, type, gate, next, branch, ...rest }, index) => {
    const way = {
      actor: type ? 'human' : 'deterministic',
      ...(branch ? { branch } : { target: next ?? stages[index + 1]?.id ?? 'end' }),
      executor: tool && { kind: 'tool', subject: tool },
      gate: gate && { ...gate, moves: undefined },
      ...rest,
    };
    return [id, { transitions: { [id]: way } }];
  });
  return Object.fromEntries(states);
}

const shaped = fc.oneof(
  gatedCall,
  gatedCall,
  approvedCall,
  screenedCall,
  screenedCall,
  suppliedCall,
  suppliedCall,
);

const workflow = fc.oneof(
  shaped,
  shaped,
  shaped,
  shaped.map(asStates),
  fc.tuple(...['a', 'b', 'c', 'd'].map(anyStage)),
);

const deadline = (after, tool) =>
  fc.tuple(
    fc.record({
      at: pick(`run.started_at + duration('${after}')`),
      do: fc.record({ id: pick('due'), tool, input: inputOf() }),
    }),
  );

/** A payment is worst before the first step, and a screening between two. */
const deadlines = fc.oneof(
  { arbitrary: pick(undefined), weight: 5 },
  { arbitrary: deadline('0s', pick('pay', 'alias')), weight: 1 },
  { arbitrary: deadline('1m', pick('screen', 'screen', 'other')), weight: 2 },
);

const SIGNALS = ['go', 'stop'].map((signal) => ({ signal, senders: { roles: ['network'] } }));

export const waitingRoutes = fc
  .tuple(routesOf(workflow), deadlines)
  .map(([documentsWith, due]) => (controls) => {
    const [parent, ...others] = documentsWith(controls);
    return [{ ...parent, deadlines: due }, ...others, ...SIGNALS];
  });
