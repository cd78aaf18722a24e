import { stateOf } from '../lookup';
import type { Transition } from '../plan';
import type { Draft, TrailEntry } from './run';

type Via = Transition | 'timeout' | 'failure' | 'rejection';

export function extendTrail(
  { run }: Draft,
  entry: Omit<TrailEntry, 'state'> & { state?: string },
): void {
  run.trail = run.trail.push({ state: run.stateName, ...entry });
}

/** A chain holds the latest move and all that ran since. */
export function startChain({ run }: Draft): void {
  run.chainFrom = run.trail.size;
}

function declineMessage(via: Via, stage: string): string {
  if (via === 'timeout') return `nobody decided ${stage} in time`;
  if (via === 'failure') return `${stage} failed`;
  return via === 'rejection' || via.actor === 'human'
    ? `a person declined at ${stage}`
    : `${stage} declined`;
}

/** Leaves the current state, and its step, behind. */
export function goTo(
  { run, workflow, departures }: Draft,
  target: string,
  via: Via,
  stage: string,
): void {
  if (run.step)
    departures.push({
      step: run.step,
      stateName: run.stateName,
      succeeded: typeof via !== 'string',
    });
  run.step = undefined;
  run.grant = undefined;
  run.state = target;
  run.stateName = stateOf(workflow, target).name;
  run.arrival = { stage, message: declineMessage(via, stage) };
}
