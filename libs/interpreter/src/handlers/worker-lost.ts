import { loseCall } from '../calls/fail-call';
import { closeCalls } from '../calls/open-call';
import { type Draft, report } from '../draft';
import type { EventOf } from '../events/event';
import { isInFlight } from '../request-kinds';
import { hasEnded } from '../run';
import { type NotApplied, UNCHANGED } from '../refusal';

export function applyWorkerLost(draft: Draft): NotApplied {
  const lost = draft.run.calls.filter(isInFlight);
  closeCalls(draft, lost);
  for (const call of lost) loseCall(draft, call);
  return lost.length > 0 ? undefined : UNCHANGED;
}

export function applyParked(draft: Draft, { failure }: EventOf<'parked'>): NotApplied {
  const { run } = draft;
  if (hasEnded(run) || run.parked) return UNCHANGED;
  applyWorkerLost(draft);
  report(draft, { kind: 'run_crashed', failure });
  return undefined;
}
