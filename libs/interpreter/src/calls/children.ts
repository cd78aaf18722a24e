import { type JsonText, NULL } from '@interlock/json';
import type { FieldPath, Plan } from '@interlock/plan';
import { watchedBy } from '../controls/controls-of';
import { hasPrivateResult } from '../data/provenance';
import { secretPaths } from '../data/secrets';
import type { EventOf } from '../events/event';
import type { Call, ChildRequest } from '../request';
import { redactedGoalPaths } from '../requests/tool-request';
import { mayHaveLostEvents } from '../restore/restore';
import type { Run } from '../run';
import { unlessEmpty } from '../unless-empty';

function redactedIn(plan: Plan, run: Run, goal: JsonText): FieldPath[] {
  if (run.secrets.size === 0) return [];
  const paths = [...redactedGoalPaths({ plan, run }), ...secretPaths(run, goal)];
  return [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
}

/** What a child's `started` event takes over from its parent, beside the call's `budget`. */
export const inheritance = (
  plan: Plan,
  run: Run,
  call: Call<ChildRequest>,
): Partial<EventOf<'started'>> => ({
  secrets: unlessEmpty([...run.secrets]),
  redactedGoal: unlessEmpty(redactedIn(plan, run, call.request.body)),
  private: call.private || undefined,
  barred: unlessEmpty([...run.barred]),
  unattended: run.unattended,
  parentWrote: run.wrote || run.parentWrote,
  keyPrefix: call.key,
  restoredAt: mayHaveLostEvents(run) ? run.restore?.foundAt : undefined,
  suppliers: run.step?.units?.[call.index]?.suppliers,
  watched: unlessEmpty([...new Set([...run.watched, ...watchedBy(plan.workflow)])]),
});

/** The event that tells a parent how its child ended. The parent hides what the child did. */
export function childEnded(child: Run, call: number, at: number): EventOf<'child_ended'> {
  const { status, error, usage, wrote, approvedWrite, lastingWrite, watched } = child;
  if (status === 'running' || status === 'waiting')
    throw new Error(`run ${child.id} has not ended`);
  const message = error?.private ? `${error.step} failed` : (error?.message ?? '');
  const evidence = child.evidence.filter(
    ({ source, undoable }) => watched.includes(source) && (status === 'completed' || !undoable),
  );
  return {
    type: 'child_ended',
    at,
    call,
    status,
    result: child.result ?? NULL,
    error: error && { code: error.code, message: child.private ? 'it failed' : message },
    usage,
    reserved: child.largestReservation,
    wrote,
    approvedWrite,
    lastingWrite,
    diverged: child.restore?.held ? child.restore.diverged : undefined,
    secrets: unlessEmpty([...child.secrets]),
    private: hasPrivateResult(child) || undefined,
    suppliers: child.provenance.get('result')?.suppliers,
    evidence: unlessEmpty([...evidence]),
  };
}
