import { type Call, isToolRequest, type Run, timerOf, wakeAt } from '@interlock/interpreter';
import { compileExpression, toolOf, type Workflow } from '@interlock/plan';

/** The polls at `first`, `first + everyMs` and so on. */
export interface RepeatedPolls {
  readonly first: number;
  readonly everyMs: number;
  readonly count: number;
}

/**
 * The coming polls that need not be played if they get the reply that `call` has just had. They lie
 * before `until` and before every other timer. The last poll before that is left to be played, since a
 * control may ask when it was made.
 */
export function repeatedPolls(
  workflow: Workflow,
  run: Run,
  { request, purpose }: Call,
  until: number,
): RepeatedPolls | undefined {
  const { wait, step } = run;
  const pause = step?.transition.pause;
  const next = wait && timerOf(wait, 'next_poll');
  if (!next || pause?.kind !== 'poll' || purpose !== 'task' || !isToolRequest(request)) return;
  // With either of these, the same reply can have another result at another time.
  const readsTime = compileExpression(pause.until).reads.some(([name]) => name === 'now');
  if (readsTime || toolOf(workflow, request.tool).controls?.length) return;

  const timers = wait.timers.filter((timer) => timer !== next);
  const end = Math.min(until, wakeAt({ ...run, wait: { ...wait, timers } }) ?? Infinity);
  const count = Math.ceil((end - next.at) / pause.everyMs) - 1;
  return count > 0 ? { first: next.at, everyMs: pause.everyMs, count } : undefined;
}
