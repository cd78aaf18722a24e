import { updateRun } from '../changes/record';
import { canSee, mayResume } from '../decisions/access';
import type { Draft } from '../draft';
import type { EventOf } from '../events/event';
import { resumeProblem } from '../run';
import { retryStep } from '../steps/recover-step';
import { extendTrail, startChain } from '../trail';
import { type NotApplied, refuse } from '../refusal';

export function applyResume(draft: Draft, { by }: EventOf<'resumed'>): NotApplied {
  const { run } = draft;
  if (by && !canSee(run, by)) return refuse('NOT_FOUND', `there is no run ${run.id}`);
  if (by && !mayResume(by)) {
    const code = by.roles.includes('operator') ? 'ACTOR_MISMATCH' : 'FORBIDDEN';
    return refuse(code, 'only a person with the role operator may resume a run');
  }
  const problem = resumeProblem(run);
  if (problem) return refuse('INVALID_MOVE', `the run cannot be resumed: ${problem}`);
  updateRun(draft, { status: 'running', stop: undefined, error: undefined });
  startChain(draft);
  extendTrail(draft, { transition: 'resume', actor: by ? 'human' : 'deterministic', ok: true });
  retryStep(draft);
  return undefined;
}
