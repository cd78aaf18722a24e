import './decision.css';
import type { RunView } from '@interlock/api';
import { writeJson } from '@interlock/json';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { ApiError, codeOf } from '../api/api';
import { runUrl, useShowRun } from '../api/run-queries';
import { Text } from '../data/value';
import { useDraft } from '../forms/use-draft';
import { useSession } from '../sign-in/session';
import { Card } from '../ui/card';
import { Notice } from '../ui/notice';
import { Deadline } from '../ui/time';
import { DecisionDetails } from './decision-details';
import { type ChosenMove, type MoveDraft, MoveForm } from './move-form';
import { MoveRecorded } from './move-recorded';
import { NewProposal } from './new-proposal';
import { DecisionClosed } from './decision-closed';
import { changeSince, type ShownDecision, shownDecisionOf } from './shown-decision';
import { REASONS } from './wording';

/**
 * A run's open decision and its moves. If the decision on offer closes, or its proposal changes, the
 * panel says so and waits, so that a click never lands on something that the person has not seen.
 */
export function DecisionPanel({ run }: { run: RunView }): ReactNode {
  const { api, me } = useSession();
  const showRun = useShowRun();
  const { decision } = run;
  const [kept, setDraft] = useDraft<MoveDraft & { seen: ShownDecision }>(`move ${run.run_id}`);
  const [seen, setSeen] = useState(kept?.seen);
  const draft = kept?.seen.decisionId === seen?.decisionId ? kept : undefined;
  const now = shownDecisionOf(run, me.sub);

  function forget(): void {
    setDraft(undefined);
    setSeen(undefined);
  }

  const submit = useMutation({
    mutationFn: ({ chosen, seen }: { chosen: ChosenMove; seen: ShownDecision }) =>
      api.drive<RunView>(`${runUrl(run.run_id)}/moves`, {
        decision_id: seen.decisionId,
        move: chosen.move.move,
        arguments: chosen.arguments,
        comment: draft?.comment || undefined,
      }),
    onSuccess: (next) => showRun(next).then(forget),
    onError: (error) =>
      error instanceof ApiError && error.problem.run && showRun(error.problem.run),
  });

  // A move's answer reaches this panel a render before the new run does. If the old decision were
  // taken as seen then, the person would be told that it had closed, by their own move.
  const isOutdated =
    submit.isSuccess && Date.parse(run.updated_at) < Date.parse(submit.data.updated_at);

  if (!submit.isPending && !isOutdated) {
    const news = seen && changeSince(seen, run, me.sub);
    if (seen && news === 'closed') {
      const dismiss = (): void => {
        submit.reset();
        forget();
      };
      const props = { runId: run.run_id, decisionId: seen.decisionId, comment: draft?.comment };
      return <DecisionClosed {...props} onDismiss={dismiss} />;
    }
    if (seen && decision && news === 'proposal') {
      const dismiss = (): void => {
        submit.reset();
        setSeen(now);
        setDraft(draft && now && { ...draft, seen: now, proposing: false });
      };
      return <NewProposal seen={seen} decision={decision} onDismiss={dismiss} />;
    }
    if (writeJson(seen) !== writeJson(now)) setSeen(now);
  }

  const recorded = submit.isSuccess && (
    <MoveRecorded {...submit.variables} answer={submit.data} run={run} />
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
        {seen && decision.moves.length > 0 ? (
          <MoveForm
            key={decision.id}
            decision={decision}
            draft={draft ?? { comment: '', entries: {} }}
            busy={submit.isPending}
            onEdit={(edited) => setDraft({ ...edited, seen })}
            onMove={(chosen) => submit.mutate({ chosen, seen })}
          />
        ) : (
          decision.actor !== 'deterministic' && (
            <p className="move-form muted">
              {decision.approved_by?.includes(me.sub)
                ? `You have ${decision.votes ? 'voted' : 'approved'}. It now waits for someone else.`
                : 'This is for someone else to decide.'}
              {decision.no_move_reason && (
                <span className="why-not">
                  Why you have no move: <Text>{decision.no_move_reason}</Text>
                </span>
              )}
            </p>
          )
        )}
      </Card>
    </div>
  );
}
