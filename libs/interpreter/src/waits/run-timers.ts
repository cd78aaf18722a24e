import { hasEnded, type Run } from '../run';
import type { Timer } from './timer';

/** The timer that falls due first. If two fall due together, the wait's comes before the run's. */
export function nextTimer(run: Run): Timer | undefined {
  if (hasEnded(run) || run.parked) return undefined;
  const { wait, deadline, stop } = run;
  let next: Timer | undefined;
  for (const timer of wait?.timers ?? []) if (!next || timer.at < next.at) next = timer;
  const isSooner = deadline !== undefined && !stop && deadline < (next?.at ?? Infinity);
  return isSooner ? { name: 'run_timeout', at: deadline } : next;
}

export const wakeAt = (run: Run): number | undefined => nextTimer(run)?.at;
