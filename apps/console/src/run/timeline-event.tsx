import type { TimelineEntry } from '@interlock/api';
import type { ReactNode } from 'react';
import { Failure } from '../data/failure';
import { StoredValue } from '../data/stored-value';
import { Text } from '../data/value';
import { type NodeKind, KindIcon } from '../ui/kind-icon';
import { RunLink } from '../ui/links';
import { ClockTime } from '../ui/time';

const TITLES: Partial<Record<string, string>> = {
  started: 'Started',
  remembered: 'Recalled notes',
  timer_fired: 'A time limit passed',
  worker_lost: 'Taken over by another replica',
  cancel_requested: 'Cancel requested',
  resumed: 'Resumed',
  parked: 'Parked',
  call_withheld: 'Call stopped before it was sent',
  rebuilt: 'Unsent requests checked after an upgrade',
};

function kindOf(entry: TimelineEntry): NodeKind {
  if (entry.type !== 'moved') return 'end';
  return entry.actor === 'agent' ? 'agent' : 'person';
}

export function TimelineEvent({ entry }: { entry: TimelineEntry }): ReactNode {
  const { type, step, move, by, comment, failure } = entry;
  // The goal has its own place on the page.
  const data = type === 'started' ? undefined : entry.data;
  const who = [type !== 'moved' && step && `at ${step}`, move && `“${move}”`, by && `by ${by}`]
    .filter(Boolean)
    .join(' ');

  return (
    <>
      <div className="step">
        <KindIcon kind={kindOf(entry)} />
        <span className="what">
          <strong>{TITLES[type] ?? step ?? type}</strong>
          <span className="muted">
            <Text>{who}</Text>
          </span>
          {entry.run_id && <RunLink runId={entry.run_id} label="from" />}
        </span>
        <span className="label">
          <ClockTime at={entry.at} />
        </span>
      </div>
      {(comment || failure || data !== undefined) && (
        <div className="step-detail stack tight">
          {comment && (
            <blockquote>
              <Text>{comment}</Text>
            </blockquote>
          )}
          {data !== undefined && <StoredValue label={move ? 'Arguments' : 'Notes'} value={data} />}
          {failure && <Failure failure={failure} />}
        </div>
      )}
    </>
  );
}
