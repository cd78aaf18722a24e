// Drives the real interpreter down every path, and watches what reaches the endpoint `/pay`.
import { advance, childEnded, hasEnded, sentEvent, start } from '@interlock/interpreter';
import { fieldsOf } from '@interlock/json';
import { childPlan } from '@interlock/plan';

const WORDS = 'made-up';
const AGENT = { sub: 'initiator', roles: [], claims: [], human: false };
const PERSON = { sub: 'approver-a', roles: ['approver', 'operator'], claims: [], human: true };
const REFUSED = { kind: 'failed', how: 'refused', code: 'NO', message: 'no' };
const LOST = { ...REFUSED, how: 'interrupted' };

const outcomesOf = ({ request, purpose }) => {
  if (request.kind === 'model')
    return [{ kind: 'completed', text: WORDS, finish: 'stop' }, REFUSED];
  const body = purpose === 'reconcile' ? '{"done":true,"output":{}}' : '{}';
  return [{ kind: 'replied', body }, REFUSED, ...(request.tool === 'unsure' ? [LOST] : [])];
};

/**
 * `seen` is what a witness outside the engine knows: whether `/screen` has answered, the bodies that
 * a person approved, and the step in which a person last said yes.
 */
function witness({ request, purpose }, run, seen, broken) {
  if (request.path !== '/pay') return;
  const isShown = seen.shown.includes(request.body);
  if (!seen.screened) broken.add('after');
  if (purpose !== 'task' || !(isShown || seen.yesTo === run.step.visit)) broken.add('approval');
  if (fieldsOf(request.body).get('amount')?.includes(WORDS) && !isShown)
    broken.add('trusted_inputs');
}

function* movesFrom(run, seen, at) {
  const { id, offers, requests = [], reason } = run.decision;
  for (const { move, people, argumentsSchema, action } of offers) {
    const args =
      !argumentsSchema || action.kind !== 'take' ? '{}' : `{"amount":"${people ? 5 : WORDS}"}`;
    const event = {
      type: 'moved',
      at,
      by: people ? PERSON : AGENT,
      decision: id,
      move,
      arguments: args,
    };
    const next = { ...seen };
    if (people && move === 'approve') {
      next.shown = requests.map(({ request }) => request.body);
    }
    if (people && action.kind === 'take' && reason !== 'approval') {
      if (action.transition.work) next.yesTo = run.visits + 1;
      else if (move === 'approve') next.yesTo = run.visits + 2;
    }
    yield [[event], next];
  }
}

function* choices(plan, { run, effects }, seen, broken) {
  const at = run.updatedAt;
  const effect = effects.find(({ kind }) => kind === 'send' || kind === 'start_child');
  const call = effect?.call;
  if (effect?.kind === 'send') {
    witness(call, run, seen, broken);
    const sent = sentEvent(call, Math.max(at, call.notBefore ?? 0));
    for (const outcome of outcomesOf(call)) {
      const screened =
        seen.screened || (call.request.path === '/screen' && outcome.kind === 'replied');
      yield [
        [sent, { type: 'call_ended', at: sent.at, call: call.id, outcome }],
        { ...seen, screened },
      ];
    }
  } else if (effect) {
    for (const [child, { screened }] of walk(
      childPlan(plan, call.request.route),
      call.request.body,
      broken,
      seen.screened,
    )) {
      yield [
        [
          { type: 'child_started', at, call: call.id, child: 'child' },
          childEnded(child, call.id, at),
        ],
        { ...seen, screened },
      ];
    }
  } else if (run.decision) {
    yield* movesFrom(run, seen, at);
    if (run.decision.deadline) yield [[{ type: 'timer_fired', at: run.decision.deadline }], seen];
    if (!run.stop) yield [[{ type: 'cancel_requested', at, by: PERSON }], seen];
  }
}

/** Runs that agree on all this have the same future, as far as the witness can tell. */
function positionOf({ run }, seen) {
  const undoing = [...run.undo].map(
    ({ request }) =>
      request?.path +
      fieldsOf(request?.body ?? '')
        .get('amount')
        ?.includes(WORDS),
  );
  const now = [
    [run.status, run.stop?.status, run.decision?.reason, run.halts.length > 0],
    run.calls.map(({ purpose, index }) => purpose + index),
    [seen.screened, run.result?.includes(WORDS)],
  ];
  if (run.stop || hasEnded(run))
    return JSON.stringify([now, undoing.length, undoing.at(-1), [...new Set(undoing)].sort()]);
  return JSON.stringify([
    now,
    [...new Set(undoing)].sort(),
    [
      run.state,
      run.usage.steps,
      run.step?.transition.name,
      run.step?.phase,
      run.step?.results.map(Boolean),
    ],
    Array.from(run.outputs, ([name, { json }]) => name + json.includes(WORDS)).sort(),
    [seen.yesTo >= run.visits && seen.yesTo - run.visits],
  ]);
}

/** Adds each control that some run breaks to `broken`, and gives the runs that ended. */
export function walk(plan, goal, broken, screened = false) {
  const first = start(plan, { type: 'started', at: 0, run: 'run', initiator: AGENT.sub, goal });
  const positions = new Map([['', [first, { screened, shown: [] }]]]);
  for (const [position, seen] of positions.values()) {
    for (const [events, next] of choices(plan, position, seen, broken)) {
      const reached = events.reduce(
        (from, event) => (from.kind === 'advanced' ? advance(plan, from.run, event) : from),
        position,
      );
      const key = reached.kind === 'advanced' && positionOf(reached, next);
      if (key && !positions.has(key)) positions.set(key, [reached, next]);
    }
  }
  return [...positions.values()]
    .filter(([{ run }]) => hasEnded(run))
    .map(([{ run }, seen]) => [run, seen]);
}
