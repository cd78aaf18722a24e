import { closeCalls } from '../calls/open-call';
import { record } from '../changes/record';
import type { Draft } from '../draft';

export function dropNotifications(draft: Draft): void {
  closeCalls(
    draft,
    draft.run.calls.filter(({ purpose }) => purpose === 'notify'),
  );
}

export function closeWait(draft: Draft): void {
  if (draft.run.wait) record(draft, 'decision_closed', null);
  dropNotifications(draft);
}

/** Puts back the wait that was set aside, in place of any decision about a deadline's call. */
export function resumeWait(draft: Draft): void {
  if (draft.run.suspendedWait) record(draft, 'wait_resumed', null);
}
