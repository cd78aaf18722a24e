import type { State, Transition } from '@interlock/plan';
import { quoted } from '@interlock/text';
import type { Stage } from '../documents/workflow';
import { placeKey, type StepContext } from './compilation';
import { compileGate, compileWaitOptions, rejectionTarget } from './gates';

/** `decisions.<stage>.move` can hold each of these without an extra move. */
const BUILT_IN_MOVES = ['approve', 'reject', 'timeout', 'interrupt'];

/** The moves of a `human_gate` stage: `approve`, then `reject`, then its extra moves. */
export function compileHumanGate(
  stage: Stage,
  target: string,
  context: StepContext,
): Pick<State, 'wait' | 'transitions'> {
  const { id, gate: written = {} } = stage;
  const gate = compileGate(written, context);
  const move = { step: id, actor: 'human', private: stage.private || undefined } as const;
  const byOne = { ...move, gate: { ...gate, approvals: 1 } };
  const onReject = rejectionTarget(written, context);
  const extra = Object.entries(written.moves ?? {}).map(([name, own]): Transition => {
    const place = context.place.at('gate', 'moves', name);
    if (BUILT_IN_MOVES.includes(name) || name === id) {
      const what = name === id ? 'the id of the stage' : 'a built-in move here';
      context.problems.error(
        place.key,
        'RESERVED_NAME',
        `${quoted(name)} is ${what}; rename this move`,
      );
    }
    context.places.set(placeKey(id, name), place);
    const next = context.target(own.next, place.at('next'));
    return { ...byOne, name, target: next, title: own.title, argumentsSchema: own.form };
  });
  return {
    wait: compileWaitOptions(written, context),
    transitions: [
      { ...move, name: 'approve', target, gate, argumentsSchema: written.form },
      { ...byOne, name: 'reject', target: onReject },
      ...extra,
    ],
  };
}
