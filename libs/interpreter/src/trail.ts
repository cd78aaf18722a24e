import { stateOf } from '@interlock/plan';
import { record, updateRun } from './changes/record';
import type { Draft } from './draft';
import type { TakenExit, TrailEntry } from './run';
import { keepFinishedUnits } from './steps/finished-units';

export function extendTrail(
  draft: Draft,
  entry: Omit<TrailEntry, 'state'> & { state?: string },
): void {
  const { state = draft.run.stateName, transition, actor, ok, move, compensation, failure } = entry;
  const hidden = entry.private;
  record(draft, 'trail', {
    state,
    transition,
    actor,
    ok,
    move,
    compensation,
    private: hidden,
    failure,
  });
}

/** A chain holds the latest move and all that ran since. */
export function startChain(draft: Draft): void {
  updateRun(draft, { chainFrom: draft.run.trail.size });
}

function declineMessage({ run }: Draft, via: TakenExit['via'], stage: string): string {
  if (via === 'interrupt') return `a signal interrupted ${stage}`;
  if (via === 'timeout' && run.step?.transition.pause) return `${stage} timed out`;
  if (via === 'timeout') return `nobody decided ${stage} in time`;
  if (via === 'failure') return `${stage} failed`;
  return via === 'rejection' || via.actor === 'human'
    ? `a person declined at ${stage}`
    : `${stage} declined`;
}

/** Moves the run to another state, and ends its step. */
export function goTo(
  draft: Draft,
  target: string,
  via: TakenExit['via'],
  stage: string,
  { code, from = draft.run.state }: Partial<Pick<TakenExit, 'code' | 'from'>> = {},
): void {
  const { workflow, edges } = draft;
  edges.push({ from, via, code });
  keepFinishedUnits(draft, target, via);
  // Only an ending reports how the run arrived.
  const message = stateOf(workflow, target).ending && declineMessage(draft, via, stage);
  record(draft, 'entered', { state: target, stage, message });
}

/** Starts a state over. It is no exit, so it leaves nothing in the run's path. */
export function enterAgain(draft: Draft, state: string): void {
  record(draft, 'entered', { state, stage: draft.run.arrival.stage });
}
