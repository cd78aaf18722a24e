import { nextTimer, type Run, type RunEvent, type Timer } from '@interlock/interpreter';

/**
 * Whether the candidate's timer stands for the past run's. A wait may end sooner and still lead the same
 * way, but the call of a deadline or a reminder at another time is another call.
 */
export const isCounterpart = (own: Timer | undefined, past: Timer | undefined): boolean =>
  own?.name === past?.name &&
  ((own?.name !== 'deadline' && own?.name !== 'reminder') || own.at === past?.at);

function hasTimer({ wait, deadlines, deadline }: Run, { name, at }: Timer): boolean {
  if (name === 'run_timeout') return deadline === at;
  if (name === 'deadline') return deadlines.some((each) => !each.fired && each.at === at);
  return wait?.timers.some((each) => each.name === name && each.at === at) ?? false;
}

/** The candidate's next timer, if it falls due before this event and the past run has none like it. */
export function earlierTimer(run: Run, past: Run, event: RunEvent): Timer | undefined {
  const timer = nextTimer(run);
  const time = event.type === 'signal_received' ? event.arrivedAt : event.at;
  if (!timer || timer.at > time || hasTimer(past, timer)) return undefined;
  return event.type === 'timer_fired' && isCounterpart(timer, nextTimer(past)) ? undefined : timer;
}
