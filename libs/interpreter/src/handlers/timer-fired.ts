import { closeDecision } from '../decisions/open-decision';
import { setDecided } from '../decisions/set-decided';
import type { Draft } from '../draft';
import { wakeAt } from '../effects';
import { extendTrail, goTo } from '../trail';
import { type Objection, UNCHANGED } from '../verdict';

/** The run's own deadline needs nothing here: `settle` checks it after every event. */
export function applyTimer(draft: Draft): Objection {
  const { run, at } = draft;
  if (at < (wakeAt(run) ?? Infinity)) return UNCHANGED;
  const { decision } = run;
  if (!decision) return undefined;
  const { deadline = Infinity, onTimeout, subject, step } = decision;
  if (at < deadline || onTimeout === undefined) return undefined;
  if (!run.stop && deadline > (run.deadline ?? Infinity)) return undefined;
  closeDecision(draft);
  // An unanswered request to resend leaves the outcome unknown, so it returns to the operators.
  if (subject) return undefined;
  extendTrail(draft, { transition: step, actor: 'human', ok: false, move: 'timeout' });
  setDecided(draft, decision, step, 'timeout', []);
  goTo(draft, onTimeout, 'timeout', step);
  return undefined;
}
