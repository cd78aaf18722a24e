import { stateOf } from '@interlock/plan';
import type { Draft, Edge, TrailEntry } from './run';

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

function declineMessage(via: Edge['via'], stage: string): string {
  if (via === 'timeout') return `nobody decided ${stage} in time`;
  if (via === 'failure') return `${stage} failed`;
  return via === 'rejection' || via.actor === 'human'
    ? `a person declined at ${stage}`
    : `${stage} declined`;
}

/** Leaves the current state, and its step, behind. */
export function goTo(
  { run, workflow, edges }: Draft,
  target: string,
  via: Edge['via'],
  stage: string,
): void {
  edges.push({ from: run.state, via });
  run.step = undefined;
  run.grant = undefined;
  run.state = target;
  run.stateName = stateOf(workflow, target).name;
  run.arrival = { stage, message: declineMessage(via, stage) };
}
