import { nextTimer, type Run, type RunEvent } from '@interlock/interpreter';

const pendingDeadlines = ({ deadlines }: Run): number =>
  deadlines.filter(({ fired }) => !fired).length;

/** How many timers passed in one event. Any event can bring on a deadline that is due. */
export function timersPassed({ type }: RunEvent, before: Run, after: Run): number {
  const isOtherTimer = type === 'timer_fired' && nextTimer(before)?.name !== 'deadline';
  return Number(isOtherTimer) + pendingDeadlines(before) - pendingDeadlines(after);
}
