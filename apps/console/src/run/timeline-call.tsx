import type { RequestView, TimelineEntry } from '@interlock/api';
import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Failure } from '../data/failure';
import { destinationOf, Request } from '../data/request';
import { StoredValue } from '../data/stored-value';
import { isRecord, Text } from '../data/value';
import { RoleRequired } from '../routes/role-required';
import { duration, msBetween } from '../ui/durations';
import { Facts } from '../ui/facts';
import { type NodeKind, KindIcon } from '../ui/kind-icon';
import { RunLink } from '../ui/links';
import { ClockTime } from '../ui/time';
import type { CallAttempt, TimelineItem } from './group-attempts';

/** The kind of node whose icon stands for each kind of call. */
const NODE_KINDS: Record<NonNullable<TimelineEntry['kind']>, NodeKind> = {
  http: 'code',
  grpc: 'code',
  script: 'code',
  model: 'model',
  child: 'child',
};

function Prompt({ request }: { request: RequestView }): ReactNode {
  const { messages, ...rest } = isRecord(request.body) ? request.body : {};
  if (!Array.isArray(messages)) return <Request label="Prompt" request={request} />;
  const hasSystem = messages.some((message) => isRecord(message) && message.role === 'system');
  return (
    <>
      {!hasSystem && <RoleRequired what="a system prompt" />}
      {messages.filter(isRecord).map(({ role, content }, index) => (
        <StoredValue key={index} label={`Prompt: ${String(role)}`} value={content} />
      ))}
      {Object.keys(rest).length > 0 && <StoredValue label="Sent with the prompt" value={rest} />}
    </>
  );
}

/** A completion that simply ended is its text. Any other is shown with all that came with it. */
const plainCompletion = (data: unknown): unknown =>
  isRecord(data) && data.finish === 'stop' && !data.tool_calls ? data.text : data;

function AttemptDetail({ start, end }: CallAttempt): ReactNode {
  const model = start.kind === 'model';
  return (
    <>
      {start.request &&
        (model ? (
          <Prompt request={start.request} />
        ) : (
          <Request label="Request" request={start.request} />
        ))}
      {end?.data !== undefined &&
        (model ? (
          <StoredValue label="Completion" value={plainCompletion(end.data)} />
        ) : (
          <StoredValue label="Reply" value={end.data} />
        ))}
      {end?.failure && <Failure failure={end.failure} />}
      <Facts
        of={{
          Sent: <ClockTime at={start.at} />,
          Took: end && duration(msBetween(start.at, end.at)),
          Tokens: end?.tokens && `${end.tokens.input} in, ${end.tokens.output} out`,
          'Moves offered': start.offered?.join(', '),
          'Child run': start.run_id && <RunLink runId={start.run_id} />,
          'Idempotency key': start.idempotency_key && <code>{start.idempotency_key}</code>,
        }}
      />
    </>
  );
}

function OutcomeBadge({ end, live }: { end: TimelineEntry | undefined; live: boolean }): ReactNode {
  if (end && end.ok !== false) return null;
  return (
    <span className="badge" data-tone={end ? 'bad' : 'plain'}>
      {end ? (end.failure?.code ?? 'Failed') : live ? 'No answer yet' : 'No answer'}
    </span>
  );
}

export function TimelineCall({
  entry,
  attempts,
  item,
  live,
}: TimelineItem & { live: boolean }): ReactNode {
  const [open, setOpen] = useState(false);
  // A newer server may send a kind that this page does not know.
  const kind = (entry.kind && NODE_KINDS[entry.kind]) ?? 'code';
  const end = attempts.at(-1)?.end;
  const tokens = attempts.reduce(
    (sum, attempt) => sum + (attempt.end?.tokens?.input ?? 0) + (attempt.end?.tokens?.output ?? 0),
    0,
  );
  const summary = [
    entry.purpose !== 'task' && entry.purpose,
    item && `item ${item}`,
    kind !== 'model' && entry.request && destinationOf(entry.request),
    end?.move && `chose “${end.move}”`,
    attempts.length > 1 && `${attempts.length} attempts`,
    tokens > 0 && `${tokens.toLocaleString()} tokens`,
  ];

  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="step">
        <KindIcon kind={entry.purpose === 'deadline' ? 'deadline' : kind} />
        <span className="what">
          <strong>{entry.step}</strong>
          <span className="muted">
            <Text>{summary.filter(Boolean).join(' · ')}</Text>
          </span>
          <OutcomeBadge end={end} live={live} />
        </span>
        <span className="label">{end && duration(msBetween(entry.at, end.at))}</span>
        <ChevronRight />
      </summary>
      {open &&
        attempts.map((attempt, index) => (
          <div key={attempt.start.seq} className="step-detail stack tight">
            {attempts.length > 1 && <h3>Attempt {index + 1}</h3>}
            <AttemptDetail {...attempt} />
          </div>
        ))}
    </details>
  );
}
