import type { RunView } from '@interlock/api';
import type { ReactNode } from 'react';
import { useSession } from '../sign-in/session';
import { Notice } from '../ui/notice';
import type { ChosenMove } from './move-form';
import { type Seen, seenOf } from './seen';
import { titleOf } from './wording';

interface Props {
  chosen: ChosenMove;
  /** The decision that the move was made on. */
  seen: Seen;
  /** The run that the move gave back. */
  run: RunView;
}

export function MoveRecorded({ chosen, seen, run }: Props): ReactNode {
  const now = seenOf(run, useSession().me.sub);
  const restarted = now?.voted && now.state === seen.state && now.decisionId !== seen.decisionId;
  if (!restarted) return <Notice tone="good" title={`“${titleOf(chosen.move)}” was recorded`} />;
  return (
    <Notice tone={seen.proposal ? 'good' : 'warn'} title="Your values are the new proposal">
      {!seen.proposal &&
        'Someone else proposed other values just before you, and yours replaced them. '}
      The count has started again.
    </Notice>
  );
}
