import { type ReactNode, useEffect, useState } from 'react';
import { wholeMinutes } from './durations';

/**
 * Creating an `Intl.DateTimeFormat` is slow, so each is created on first use and not at page load.
 */
function formatWith(options: Intl.DateTimeFormatOptions): { format(date: Date): string } {
  let format: Intl.DateTimeFormat | undefined;
  return {
    format: (date) => (format ??= new Intl.DateTimeFormat(undefined, options)).format(date),
  };
}

const FULL = formatWith({ dateStyle: 'medium', timeStyle: 'long' });
const MOMENT = formatWith({ dateStyle: 'medium', timeStyle: 'short' });
const CLOCK = formatWith({ timeStyle: 'medium' });
const SOON_MS = 3_600_000;

function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 10_000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

/** The full date is worked out only when someone points at it. */
function Time({ at, children }: { at: string; children: ReactNode }): ReactNode {
  return (
    <time
      dateTime={at}
      onPointerEnter={({ currentTarget }) => (currentTarget.title = FULL.format(new Date(at)))}
    >
      {children}
    </time>
  );
}

export function Moment({ at }: { at: string }): ReactNode {
  return <Time at={at}>{MOMENT.format(new Date(at))}</Time>;
}

/** The time of day, with the date unless it is today's. */
export function ClockTime({ at }: { at: string }): ReactNode {
  const date = new Date(at);
  const today = new Date(useNow()).toDateString() === date.toDateString();
  return <Time at={at}>{(today ? CLOCK : MOMENT).format(date)}</Time>;
}

export function Age({ at }: { at: string }): ReactNode {
  const ms = useNow() - Date.parse(at);
  return <Time at={at}>{ms < 60_000 ? 'just now' : `${wholeMinutes(ms)} ago`}</Time>;
}

export function Deadline({ at }: { at: string }): ReactNode {
  const left = Date.parse(at) - useNow();
  return (
    <span className="badge" data-tone={left < SOON_MS ? 'bad' : 'plain'}>
      <Time at={at}>{left > 0 ? `Due in ${wholeMinutes(left)}` : 'Past its deadline'}</Time>
    </span>
  );
}
