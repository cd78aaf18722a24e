import { exitsOf, stateOf, type Transition, type Workflow } from '@interlock/plan';
import type { Run } from '../run';
import type { Offer } from './decision';

export function transitionOf(
  workflow: Workflow,
  run: Run,
  { action }: Offer,
): Transition | undefined {
  return action.kind === 'take' ? exitsOf(stateOf(workflow, run.state))[action.exit] : undefined;
}
