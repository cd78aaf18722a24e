import { record } from '../changes/record';
import type { Draft } from '../draft';
import type { Call } from '../request';
import { closeWait } from './close-wait';

export const awaitsChild = ({ request, status }: Call): boolean =>
  request.kind === 'child' && status === 'sent';

/** Opens the wait when all open calls are child runs, and closes it when that is no longer so. */
export function updateChildWait(draft: Draft): void {
  const { run } = draft;
  const onlyChildren = run.calls.length > 0 && run.calls.every(awaitsChild);
  if (run.wait?.kind === 'children' && !onlyChildren) closeWait(draft);
  if (run.wait || !onlyChildren) return;
  record(draft, 'decision_opened', {
    step: run.stateName,
    private: false,
    reason: 'child',
    offers: [],
  });
}
