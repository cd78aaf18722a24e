// Drives the real interpreter down every path, while a witness watches the endpoint `/pay`.
import {
  advance,
  childEnded,
  hasEnded,
  inheritance,
  sentEvent,
  start,
  subscriptionsOf,
} from '@interlock/interpreter';
import { fieldsOf } from '@interlock/json';
import { childPlan } from '@interlock/plan';
import {
  afterEdges,
  afterMove,
  afterReply,
  afterSending,
  hasWords,
  INITIATOR,
  NOTHING_SEEN,
  WORDS,
} from './witness';

const AGENT = { sub: INITIATOR, roles: [], claims: [], human: false };
const OPERATOR = { sub: 'operator', roles: ['operator'], claims: [], human: true };
const REFUSED = { kind: 'failed', how: 'refused', code: 'HTTP_409', message: 'no' };
const LOST = { ...REFUSED, how: 'interrupted', code: 'TIMEOUT' };
const replied = (body) => ({ kind: 'replied', body });

function outcomesOf({ request, purpose }) {
  if (request.kind === 'model')
    return [{ kind: 'completed', text: WORDS, finish: 'stop' }, REFUSED];
  if (purpose === 'reconcile') return [replied('{"done":true,"output":{}}'), REFUSED];
  const more = request.path === '/screen' ? [replied('{"hit":true}')] : [];
  return [replied('{"hit":false}'), REFUSED, ...more, ...(request.tool === 'unsure' ? [LOST] : [])];
}

/** The least that a gate admits, and then somebody who has had no part in the run. */
function moverOf({ roles, barred }, { votes }) {
  const role = roles.find((name) => name !== 'treasury') ?? 'treasury';
  const sub =
    votes.length > 0
      ? 'second'
      : barred.includes(INITIATOR) || role === 'operator'
        ? 'first'
        : INITIATOR;
  return { sub, roles: [role], claims: [], human: true };
}

function* movesFrom({ wait: decision }, seen, at) {
  for (const { move, people, argumentsSchema, action } of decision.offers ?? []) {
    const by = people ? moverOf(people, decision) : AGENT;
    const args =
      argumentsSchema && action.kind === 'take' ? `{"amount":"${people ? 5 : WORDS}"}` : '{}';
    const event = { type: 'moved', at, by, decision: decision.id, move, arguments: args };
    yield [[event], afterMove(seen, decision, move, by)];
  }
}

function* endsOfCall(plan, run, call, seen, broken) {
  const sent = sentEvent(call, Math.max(run.updatedAt, call.notBefore ?? 0));
  if (advance(plan, run, sent).event.type === 'call_withheld') return yield [[sent], seen];
  const next = afterSending(seen, call, run, broken);
  for (const outcome of outcomesOf(call)) {
    const ended = { type: 'call_ended', at: sent.at, call: call.id, outcome };
    yield [[sent, ended], afterReply(next, call, outcome)];
  }
}

function* endsOfChild(plan, run, call, seen, broken) {
  const at = run.updatedAt;
  const started = { ...inheritance(plan, run, call), at, goal: call.request.body };
  for (const [child, { verdict, unjudged }] of walk(
    childPlan(plan, call.request.route),
    started,
    broken,
  )) {
    const events = [
      { type: 'child_started', at, call: call.id, child: 'child' },
      childEnded(child, call.id, at),
    ];
    yield [events, verdict ? { ...seen, verdict, unjudged: unjudged && call.step } : seen];
  }
}

function* choices(plan, { run, effects }, seen, broken) {
  const at = run.updatedAt;
  for (const { signal, key } of subscriptionsOf(run)) {
    const stored = { id: 'signal', sender: 'network', arrivedAt: at };
    yield [[{ type: 'signal_received', at, signal, key, data: '{"amount":2}', ...stored }], seen];
  }
  const deadline = run.deadlines.find(({ fired }) => !fired);
  if (deadline) yield [[{ type: 'timer_fired', at: Math.max(at, deadline.at) }], seen];
  const effect = effects.find(({ kind }) => kind === 'send' || kind === 'start_child');
  if (effect) {
    yield* (effect.kind === 'send' ? endsOfCall : endsOfChild)(
      plan,
      run,
      effect.call,
      seen,
      broken,
    );
  } else if (run.wait) {
    yield* movesFrom(run, seen, at);
    for (const timer of run.wait.timers)
      yield [[{ type: 'timer_fired', at: Math.max(at, timer.at) }], seen];
    if (!run.stop) yield [[{ type: 'cancel_requested', at, by: OPERATOR }], seen];
  }
}

/** Runs that agree on all this have the same future, as far as the witness can tell. */
function positionOf({ run }, seen) {
  const undoing = [...run.undo].map(
    ({ request }) => request?.path + hasWords(fieldsOf(request?.body ?? '').get('amount')),
  );
  const { wait: decision, step } = run;
  const now = [
    [run.status, run.stop?.status, run.halts.length > 0, hasWords(run.result)],
    [decision?.reason, decision?.votes?.length, decision?.proposal?.move],
    run.calls.map(({ purpose, index }) => purpose + index),
    [seen.verdict, seen.unjudged, seen.approved.length, seen.approved.length > 0 && seen.by],
    [...new Set(undoing)].sort(),
  ];
  if (run.stop || hasEnded(run)) return JSON.stringify([now, undoing.length, undoing.at(-1)]);
  return JSON.stringify([
    now,
    [run.state, run.usage.steps, step?.transition.name, step?.phase, step?.results.map(Boolean)],
    Array.from(
      run.outputs,
      ([name, { json }]) => name + hasWords(json) + json.includes('true'),
    ).sort(),
    [...run.mandates.keys()],
    [decision, run.suspendedWait].map((wait) =>
      wait?.timers.map(({ name, at }) => name + (at <= run.updatedAt)),
    ),
    [run.interrupts?.length, run.deadlines.map(({ fired, failure }) => [fired, failure?.code])],
  ]);
}

/** The interpreter refuses a controlled call that has no gate, which would hide a gap in the proof. */
const wasStopped = ({ callResults }) =>
  [...callResults.values()].some(({ json }) => json.includes('with no approval'));

/** Adds each control that some run breaks to `broken`, and gives the runs that ended. */
export function walk(plan, started, broken) {
  const first = start(plan, {
    type: 'started',
    at: 0,
    run: 'run',
    initiator: INITIATOR,
    ...started,
  });
  const positions = new Map([['', [first, NOTHING_SEEN]]]);
  for (const [position, seen] of positions.values()) {
    if (wasStopped(position.run)) broken.add('approval').add('roles');
    for (const [events, witnessed] of choices(plan, position, seen, broken)) {
      const reached = events.reduce(
        (from, event) => (from.kind === 'advanced' ? advance(plan, from.run, event) : from),
        position,
      );
      if (reached.kind !== 'advanced') continue;
      const next = afterEdges(witnessed, plan, reached.edges);
      const key = positionOf(reached, next);
      if (!positions.has(key)) positions.set(key, [reached, next]);
    }
  }
  return [...positions.values()]
    .filter(([{ run }]) => hasEnded(run))
    .map(([{ run }, seen]) => [run, seen]);
}
