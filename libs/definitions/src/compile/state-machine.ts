import type { State } from '@interlock/plan';
import { didYouMean, quoted } from '@interlock/text';
import { refuseKeys } from '../documents/keys';
import { Name } from '../documents/terms';
import type { FailureCases, WrittenState, WrittenTransition } from '../documents/workflow';
import {
  type Compilation,
  expression,
  type StateGraph,
  type WrittenWorkflow,
  placeKey,
  type StepContext,
} from './compilation';
import { compileFailures } from './failures';
import { linkHumanMoves } from './link-gates';
import { waitOf } from './state-wait';
import { Targets } from './targets';
import { type CompiledTransition, compileTransition } from './transition';

const BUILT_IN_MOVES = ['retry', 'escalate', 'abandon'];

const WAIT_KEYS = ['timeout', 'deadline', 'notify', 'interrupt', 'remind'] as const;

const isMove = (written: unknown): written is WrittenTransition =>
  typeof written === 'object' && written !== null && 'actor' in written;

const movesIn = (written: object = {}): [string, WrittenTransition][] =>
  Object.entries(written).filter((entry): entry is [string, WrittenTransition] => isMove(entry[1]));

function failureCasesIn({ on_failure: written }: WrittenState): FailureCases {
  const { cases, default: otherwise } = written ?? {};
  return {
    cases: isMove(cases) ? undefined : cases,
    default: isMove(otherwise) ? undefined : otherwise,
  };
}

function compileExits(
  written: WrittenState,
  key: 'transitions' | 'on_failure',
  state: StepContext,
): CompiledTransition[] {
  const { problems } = state;
  const decidedByModel = state.route?.content.decided_by === 'model';
  return movesIn(written[key]).map(([name, exit]) => {
    const place = state.place.at(key, name);
    const afterFailure = key === 'on_failure';
    const [misnamed] = afterFailure ? (Name.safeParse(name).error?.issues ?? []) : [];
    if (misnamed) problems.error(place.key, 'INVALID_VALUE', `${quoted(name)} ${misnamed.message}`);
    const meetsBuiltIns =
      afterFailure || (decidedByModel && exit.actor === 'agent' && name !== 'retry');
    if (meetsBuiltIns && BUILT_IN_MOVES.includes(name)) {
      problems.error(
        place.key,
        'RESERVED_NAME',
        `${quoted(name)} is a built-in move here; rename this one`,
      );
    }
    if (afterFailure && written.transitions && Object.hasOwn(written.transitions, name)) {
      problems.error(
        place.key,
        'DUPLICATE_TRANSITION',
        `this state already has a transition ${quoted(name)}`,
      );
    }
    if (afterFailure && exit.actor === 'deterministic') {
      const message = 'a move after a failure is chosen by an "agent" or a "human"';
      problems.error(place.at('actor'), 'INVALID_VALUE', message);
    }
    state.places.set(placeKey(state.name, name), place);
    const compiled = compileTransition(exit, {
      ...state,
      name,
      place,
      scope: { ...state.scope, afterFailure },
    });
    if (afterFailure && compiled.wait) {
      const gate = { place: place.at('gate'), problems };
      refuseKeys(exit.gate ?? {}, WAIT_KEYS, 'does not apply after a failure', gate);
    }
    return compiled;
  });
}

/** The written state, then those that its transitions add. They all handle a failure alike. */
function compileState(written: WrittenState, context: StepContext): State[] {
  const { name, place } = context;
  const state = { id: name, name, goal: written.goal, guidance: written.guidance };
  context.places.set(name, place);
  if (written.terminal) {
    refuseKeys(
      written,
      ['transitions', 'on_failure'],
      'does not apply to a terminal state',
      context,
    );
    const result = written.result && expression(context, written.result, place.at('result'));
    const ending = { status: written.status ?? 'completed', result };
    return [{ ...state, transitions: [], onFailure: { kind: 'fail' }, ending }];
  }
  refuseKeys(written, ['status', 'result'], 'needs "terminal: true"', context);
  const exits = compileExits(written, 'transitions', context);
  const recoveries = compileExits(written, 'on_failure', context);
  const moves = recoveries.map(({ transition }) => transition);
  const { failureCases, otherwise } = compileFailures(failureCasesIn(written), context);
  if (otherwise && moves[0]) {
    const message = `"default" takes every other failure, so the move ${quoted(moves[0].name)} is never offered; remove one of them`;
    context.problems.error(place.at('on_failure', 'default').key, 'MISPLACED_KEY', message);
  }
  const own = {
    transitions: exits.map(({ transition }) => transition),
    wait: waitOf(exits, context),
  };
  return [own, ...[...exits, ...recoveries].flatMap(({ added }) => added)].map((part) => ({
    ...state,
    ...part,
    failureCases,
    onFailure: otherwise && moves.length === 0 ? otherwise : { kind: 'ask', moves },
  }));
}

/** Reports errors and returns undefined if the states do not form a graph. */
export function compileStateMachine(
  { content, place }: WrittenWorkflow,
  compilation: Compilation,
): StateGraph | undefined {
  const { problems } = compilation;
  const names = Object.keys(content.states ?? {});
  const targets = new Targets(new Set(names), 'state', problems);
  const states = Object.entries(content.states ?? {}).flatMap(([name, written]) =>
    compileState(written, {
      ...compilation,
      name,
      place: place.at('states', name),
      scope: { state: name },
      target: (target, at) => targets.resolve(target, at, name),
      isTarget: (target) => names.includes(target),
    }),
  );

  const initial = content.initial ?? names[0];
  if (initial === undefined) {
    problems.error(place.at('states'), 'INVALID_VALUE', '"states" must not be empty');
  } else if (!names.includes(initial)) {
    const message = `there is no state ${quoted(initial)}${didYouMean(initial, names)}`;
    problems.error(place.at('initial'), 'UNKNOWN_STATE', message);
  } else if (targets.sound) {
    const graph = { initial, stateMachine: true, states: [...states, ...targets.endings] };
    linkHumanMoves(graph, compilation);
    return graph;
  }
  return undefined;
}
