import { hasEnded, type Run } from '../run';
import { ENDS_WAIT, type Timer } from './timer';

/** All of a run's timers. Of those that fall due together, the first in this list fires first. */
function timersOf(run: Run): readonly Timer[] {
  const { wait, deadlines, deadline, stop } = run;
  if (hasEnded(run) || run.parked) return [];
  const timers: Timer[] = wait ? [...wait.timers] : [];
  if (stop) return timers;
  for (const { index, at, fired } of deadlines)
    if (!fired) timers.push({ name: 'deadline', at, index });
  if (deadline !== undefined) timers.push({ name: 'run_timeout', at: deadline });
  return timers;
}

export function nextTimer(run: Run): Timer | undefined {
  let next: Timer | undefined;
  for (const timer of timersOf(run)) if (!next || timer.at < next.at) next = timer;
  return next;
}

/** Whether the run's wait is over by this time, even if its timer has not fired yet. */
export const isOverBy = (run: Run, time: number): boolean =>
  timersOf(run).some(({ name, at }) => ENDS_WAIT[name] && at <= time);

export const wakeAt = (run: Run): number | undefined => nextTimer(run)?.at;
