import type { RunView } from '@interlock/api';
import type { ReactNode } from 'react';
import { Failure } from '../data/failure';
import { StoredValue } from '../data/stored-value';
import { Text } from '../data/value';
import { Notice } from '../ui/notice';

function ValueCard({ label, value }: { label: string; value: unknown }): ReactNode {
  if (value === undefined || value === null) return null;
  return (
    <div className="card value-card">
      <StoredValue label={label} value={value} />
    </div>
  );
}

export function RunGoal({ run }: { run: RunView }): ReactNode {
  return <ValueCard label="Goal" value={run.goal} />;
}

/** How a run ended: its error, rejection, warning or result. */
export function RunOutcome({ run }: { run: RunView }): ReactNode {
  return (
    <>
      {run.erased && (
        <Notice tone="info" title="This run's data was erased">
          Its history can still be verified.
        </Notice>
      )}
      {run.error && <Failure failure={run.error} />}
      {run.rejection && (
        <Notice tone="info" title={`Rejected at ${run.rejection.stage}`}>
          <Text>{run.rejection.message}</Text>
        </Notice>
      )}
      {run.warning && (
        <Notice tone="warn" title="Warning">
          <Text>{run.warning}</Text>
        </Notice>
      )}
      <ValueCard label="Result" value={run.result} />
    </>
  );
}
