import { writeJson } from '@interlock/json';
import { keepResult } from '../calls/succeed';
import { record } from '../changes/record';
import { updateDeadline } from '../deadlines/open-deadlines';
import { endClaim } from '../decisions/claim';
import { notifyDeciders } from '../decisions/open-decision';
import { setDecided } from '../decisions/set-decided';
import type { Draft } from '../draft';
import { type NotApplied, UNCHANGED } from '../refusal';
import { pollNow } from '../steps/run-pause';
import { extendTrail, goTo } from '../trail';
import { closeWait } from '../waits/close-wait';
import { askOperatorAboutWait, leaveWait, reachTimeLimit } from '../waits/pending-work';
import { nextTimer } from '../waits/run-timers';
import type { ReminderTimer, Timer, WaitTimeout } from '../waits/timer';
import { decisionOf, type Wait } from '../waits/wait';

function timeOut(draft: Draft, wait: Wait, { at, target }: WaitTimeout): void {
  const { step } = wait;
  if (target === undefined) {
    const what = wait.reason === 'poll' ? 'the answer that it polls for' : 'its signal';
    const message = `${step} did not get ${what} in time`;
    extendTrail(draft, { transition: step, actor: 'deterministic', ok: false, move: 'timeout' });
    return askOperatorAboutWait(draft, { code: 'WAIT_TIMEOUT', message });
  }
  const decision = wait.kind === 'decision' ? wait : undefined;
  // If nobody approves a resend, the outcome is still unknown, so it returns to the operators.
  if (decision?.subject) return closeWait(draft);
  leaveWait(draft);
  // A loop through a date that has passed takes no time, so only `max_steps` can end it.
  if (decision && at <= wait.openedAt) record(draft, 'used', { steps: 1 });
  const actor = decision ? 'human' : 'deterministic';
  extendTrail(draft, { transition: step, actor, ok: false, move: 'timeout' });
  if (decision) setDecided(draft, decision, step, 'timeout', []);
  goTo(draft, target, 'timeout', step);
}

function remind(draft: Draft, wait: Wait, reminder: ReminderTimer): void {
  record(
    draft,
    'timers',
    wait.timers.filter((timer) => timer !== reminder),
  );
  const { addRoles: roles, moves = decisionOf(draft.run)?.offers.map(({ move }) => move) } =
    reminder;
  if (roles && moves) record(draft, 'roles_added', { moves, roles });
  notifyDeciders(draft, reminder);
}

function endTimer(draft: Draft, at: number): void {
  const isPrivate = draft.run.wait?.privateTime;
  closeWait(draft);
  keepResult(draft, 0, {
    output: writeJson({ until: new Date(at) }),
    notes: [],
    private: isPrivate,
  });
}

function fire(draft: Draft, timer: Timer): void {
  const { wait } = draft.run;
  switch (timer.name) {
    case 'wait_timeout':
      return wait && timeOut(draft, wait, timer);
    case 'reminder':
      return wait && remind(draft, wait, timer);
    case 'wait_over':
      return endTimer(draft, timer.at);
    case 'next_poll':
      return pollNow(draft);
    case 'claim_expiry':
      return endClaim(draft);
    case 'deadline':
      return updateDeadline(draft, timer.index, { fired: true });
    case 'run_timeout':
      return reachTimeLimit(draft);
  }
}

/** The event only gives the time. It fires the run's next timer, if that is due by then. */
export function applyTimer(draft: Draft): NotApplied {
  const timer = nextTimer(draft.run);
  if (!timer || draft.at < timer.at) return UNCHANGED;
  fire(draft, timer);
  return undefined;
}
