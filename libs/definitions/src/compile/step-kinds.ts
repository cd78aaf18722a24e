// `wait`, `poll`, `ask` and `set`, which stand on a stage or on a transition.
import type { Transition } from '@interlock/plan';
import { refuseKeys } from '../documents/keys';
import type { WrittenAction } from '../documents/workflow';
import type { StepContext } from './compilation';
import { compileSet } from './inputs';
import { compilePoll, compileWait } from './pauses';

const KINDS = ['wait', 'ask', 'set', 'poll'] as const;

/** Which of these keys the step has. It may have only one. */
export const stepKindOf = (step: WrittenAction): (typeof KINDS)[number] | undefined =>
  KINDS.find((key) => step[key] !== undefined);

/** Refuses a second kind, and an approval or a compensation: none of these steps writes. */
export function refuseOtherKinds(step: WrittenAction, context: StepContext): void {
  const kind = stepKindOf(step);
  if (!kind) return;
  const others = KINDS.filter((key) => key !== kind);
  const reason = `cannot stand with "${kind}"`;
  refuseKeys(step, others, `${reason}; give it a step of its own`, context);
  const approval = (['side_effect', 'requires_approval'] as const).filter((key) => step[key]);
  refuseKeys(step, [...approval, 'compensate'], `${reason}, which changes nothing`, context);
}

/** The parts of a transition that `wait`, `poll` and `set` give. */
export function compilePauseOrSet(
  { wait, poll, set }: WrittenAction,
  work: Transition['work'],
  context: StepContext,
): Pick<Transition, 'pause' | 'set'> {
  if (wait) return { pause: compileWait(wait, context) };
  if (set) return { set: compileSet(set, context) };
  return poll ? { pause: compilePoll(poll, work, context) } : {};
}
