import './decision.css';
import type { RunView } from '@interlock/api';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { ApiError, codeOf } from '../api/api';
import { runUrl, useShowRun } from '../api/run-queries';
import { useDraft } from '../forms/use-draft';
import { useSession } from '../sign-in/session';
import { Card } from '../ui/card';
import { Notice } from '../ui/notice';
import { Deadline } from '../ui/time';
import { DecisionDetails } from './decision-details';
import { type ChosenMove, type MoveDraft, MoveForm } from './move-form';
import { Overtaken } from './overtaken';
import { REASONS, titleOf } from './wording';

/**
 * A run's open decision and its moves. If the decision on offer closes, the panel says so and waits,
 * so that a click meant for it never lands on the next one.
 */
export function DecisionPanel({ run }: { run: RunView }): ReactNode {
  const { api, me } = useSession();
  const showRun = useShowRun();
  const { decision } = run;
  const [draft, setDraft] = useDraft<MoveDraft>(`move ${run.run_id}`);
  const [offered, setOffered] = useState(draft?.decisionId);

  function forget(): void {
    setDraft(undefined);
    setOffered(undefined);
  }

  const submit = useMutation({
    mutationFn: (chosen: ChosenMove) =>
      api.drive<RunView>(`${runUrl(run.run_id)}/moves`, {
        decision_id: offered,
        move: chosen.move.move,
        arguments: chosen.arguments,
        comment: draft?.comment || undefined,
      }),
    onSuccess: (next) => showRun(next).then(forget),
    onError: (error) =>
      error instanceof ApiError && error.problem.run && showRun(error.problem.run),
  });

  if (!submit.isPending) {
    if (!offered && decision?.moves.length) setOffered(decision.id);
    if (offered && offered !== decision?.id) {
      const dismiss = (): void => {
        submit.reset();
        forget();
      };
      const props = { runId: run.run_id, decisionId: offered, comment: draft?.comment };
      return <Overtaken {...props} onDismiss={dismiss} />;
    }
  }

  const recorded = submit.isSuccess && (
    <Notice tone="good" title={`“${titleOf(submit.variables.move)}” was recorded`} />
  );
  if (!decision) return recorded;

  return (
    <div className="decision stack">
      {recorded}
      <Card
        title={`${REASONS[decision.reason].label} at ${run.state}`}
        aside={decision.deadline && <Deadline at={decision.deadline} />}
      >
        <DecisionDetails decision={decision} />
        {submit.error && (
          <Notice
            tone="bad"
            title={
              codeOf(submit.error) === 'UNAVAILABLE'
                ? 'No answer came. It is safe to try again: a move counts once'
                : 'Your move was not taken'
            }
          >
            {submit.error.message}
          </Notice>
        )}
        {decision.moves.length > 0 ? (
          <MoveForm
            key={decision.id}
            decision={decision}
            draft={draft ?? { decisionId: decision.id, comment: '', entries: {} }}
            busy={submit.isPending}
            onEdit={setDraft}
            onMove={submit.mutate}
          />
        ) : (
          decision.reason !== 'child' && (
            <p className="move-form muted">
              {decision.approved_by?.includes(me.sub)
                ? 'You have approved. It now waits for someone else.'
                : 'This is for someone else to decide.'}
            </p>
          )
        )}
      </Card>
    </div>
  );
}
