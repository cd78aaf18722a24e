import type { RunView } from '@interlock/api';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { runUrl, useShowRun } from '../api/run-queries';
import { useSession } from '../sign-in/session';
import { Confirm } from '../ui/confirm';
import { Notice } from '../ui/notice';

type RunAction = RunView['actions'][number];

const ACTIONS: Record<RunAction, { label: string; style: string; warning: string }> = {
  cancel: {
    label: 'Cancel run',
    style: 'button danger',
    warning:
      'The run stops, with any child that it waits for. Finished steps that have a compensation are undone. If it waits to learn how a write ended, an operator decides first.',
  },
  resume: {
    label: 'Resume run',
    style: 'button primary',
    warning: 'The run goes on from the step that failed. Finished steps do not run again.',
  },
};

export function RunActions({ run }: { run: RunView }): ReactNode {
  const { api } = useSession();
  const [asked, setAsked] = useState<RunAction>();
  const act = useMutation({
    mutationFn: (action: RunAction) => api.drive<RunView>(`${runUrl(run.run_id)}/${action}`, {}),
    onSuccess: useShowRun(),
  });

  return (
    <div className="row">
      {act.error && (
        <Notice tone="bad" title={`Could not ${act.variables} the run`}>
          {act.error.message}
        </Notice>
      )}
      {run.actions.map((action) => (
        <button
          key={action}
          className={ACTIONS[action].style}
          disabled={act.isPending}
          onClick={() => setAsked(action)}
        >
          {ACTIONS[action].label}
        </button>
      ))}
      {asked && (
        <Confirm
          title={`${ACTIONS[asked].label}?`}
          action={ACTIONS[asked].label}
          onConfirm={() => act.mutate(asked)}
          onClose={() => setAsked(undefined)}
        >
          {ACTIONS[asked].warning}
        </Confirm>
      )}
    </div>
  );
}
