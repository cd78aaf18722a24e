import { setDecided } from '../decisions/set-decided';
import type { Draft } from '../draft';
import { timeLimit } from '../limits';
import { stopAtLimit } from '../stop';
import { extendTrail, goTo } from '../trail';
import { type NotApplied, UNCHANGED } from '../refusal';
import { closeWait } from '../waits/close-wait';
import { nextTimer } from '../waits/run-timers';
import type { Timer, WaitTimeout } from '../waits/timer';
import type { Wait } from '../waits/wait';

function timeOut(draft: Draft, wait: Wait, { target }: WaitTimeout): void {
  closeWait(draft);
  switch (wait.kind) {
    case 'decision': {
      // If nobody approves a resend, the outcome is still unknown, so it returns to the operators.
      if (wait.subject) return;
      const { step } = wait;
      extendTrail(draft, { transition: step, actor: 'human', ok: false, move: 'timeout' });
      setDecided(draft, wait, step, 'timeout', []);
      return goTo(draft, target, 'timeout', step);
    }
    case 'children':
      throw new Error('a wait for children has no timeout');
  }
}

function fire(draft: Draft, timer: Timer): void {
  const { run } = draft;
  switch (timer.name) {
    case 'wait_timeout':
      return run.wait && timeOut(draft, run.wait, timer);
    case 'run_timeout':
      return stopAtLimit(draft, timeLimit(run));
  }
}

/** The event only gives the time. It fires the run's next timer, if that is due by then. */
export function applyTimer(draft: Draft): NotApplied {
  const timer = nextTimer(draft.run);
  if (!timer || draft.at < timer.at) return UNCHANGED;
  fire(draft, timer);
  return undefined;
}
