import './timeline.css';
import type { RunView, TimelinePage } from '@interlock/api';
import type { ReactNode } from 'react';
import type { Pages } from '../api/run-queries';
import { Card } from '../ui/card';
import { Loaded } from '../ui/states';
import { groupAttempts } from './group-attempts';
import { TimelineCall } from './timeline-call';
import { TimelineEvent } from './timeline-event';

interface Props {
  title: string;
  run: RunView;
  timeline: Pages<TimelinePage>;
}

export function Timeline({ title, run, timeline }: Props): ReactNode {
  const live = run.status === 'running' || run.status === 'waiting';
  return (
    <Card title={title} flush>
      <Loaded query={timeline} what="the timeline">
        {({ pages }) => (
          <ol className="timeline">
            {groupAttempts(pages.flatMap((page) => page.entries)).map(
              ({ entry, attempts, item }) => (
                <li key={entry.seq}>
                  {attempts.length > 0 ? (
                    <TimelineCall entry={entry} attempts={attempts} item={item} live={live} />
                  ) : (
                    <TimelineEvent entry={entry} />
                  )}
                </li>
              ),
            )}
          </ol>
        )}
      </Loaded>
      {timeline.hasNextPage && (
        <footer>
          <button className="button" onClick={() => void timeline.fetchNextPage()}>
            Show later steps
          </button>
        </footer>
      )}
    </Card>
  );
}
