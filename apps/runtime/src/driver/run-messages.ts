import { effectsOf, type Run } from '@interlock/interpreter';
import type { RunMessage } from '../job-queue';
import type { PendingCommit } from '../runs/pending-commit';

const childrenToCancel = (run: Run): string[] =>
  effectsOf(run).flatMap((effect) =>
    effect.kind === 'cancel_child' && effect.call.child ? [effect.call.child] : [],
  );

/** The messages to the run's parent and children that a commit makes necessary. */
export function messagesOf(pending: PendingCommit): RunMessage[] {
  const { run, stored, base } = pending;
  const messages = [...pending.messages];
  if (base.row.parentId && pending.endsRun) {
    messages.push({ kind: 'child_ended', run: base.row.parentId, child: run.id });
  }
  if (stored?.parked && !run.parked) {
    // Messages to a run that was crashing its replicas may have been dropped, so they are sent again.
    for (const { child } of run.calls) {
      if (child) messages.push({ kind: 'child_ended', run: run.id, child });
    }
  }
  if (run.children.size > 0) {
    const told = new Set(stored && childrenToCancel(stored));
    for (const child of childrenToCancel(run)) {
      if (!told.has(child)) messages.push({ kind: 'cancel', run: child });
    }
  }
  return messages;
}
