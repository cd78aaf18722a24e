import type { RunView } from '@interlock/api';
import type { ReactNode } from 'react';
import { useSession } from '../sign-in/session';
import { Notice } from '../ui/notice';
import type { ChosenMove } from './move-form';
import { type ShownDecision, shownDecisionOf } from './shown-decision';
import { titleOf } from './wording';

interface Props {
  chosen: ChosenMove;
  /** The decision that the move was made on. */
  seen: ShownDecision;
  /** The run as the move gave it back, and as it is now. */
  answer: RunView;
  run: RunView;
}

export function MoveRecorded({ chosen, seen, answer, run }: Props): ReactNode {
  const now = shownDecisionOf(run, useSession().me.sub);
  const isNext = now !== undefined && now.decisionId !== seen.decisionId;
  if (isNext && now.voted && now.decisionId === answer.decision?.id) {
    return (
      <Notice
        reveal
        tone={seen.proposal ? 'good' : 'warn'}
        title="The count has started again, at your vote"
      >
        {!seen.proposal &&
          "It replaced someone else's earlier vote, which was not for the same thing."}
      </Notice>
    );
  }
  return (
    <Notice tone="good" reveal={isNext} title={`“${titleOf(chosen.move)}” was recorded`}>
      {isNext && 'The run now waits for another decision, below.'}
    </Notice>
  );
}
