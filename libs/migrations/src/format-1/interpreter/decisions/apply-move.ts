import type { EventOf } from '../event';
import type { Draft } from '../run';
import { learnSecrets, routePaths } from '../secrets';
import { NO_ARGUMENTS } from './arguments';
import { carryOut } from './carry-out';
import { closeDecision } from './open-decision';

export function applyMove(draft: Draft, event: EventOf<'moved'>): void {
  const { run, workflow } = draft;
  const { by, move, arguments: args = NO_ARGUMENTS } = event;
  const { decision } = run;
  const offer = decision?.offers.find((candidate) => candidate.move === move);
  if (!decision || !offer)
    throw new Error(`the history has the move ${move}, which was not offered`);

  const step = offer.action.kind === 'take' ? offer.action.transition.step : decision.step;
  learnSecrets(draft, args, routePaths(workflow, 'outputs', step));
  const actor = offer.people ? 'human' : 'agent';
  const record = { decision: decision.id, step, by: by.sub, actor, move, arguments: args } as const;
  run.moves = run.moves.concat({ ...record, private: run.private || decision.private });

  const votes = decision.votes.concat({ move, by: by.sub });
  if (votes.filter((vote) => vote.move === move).length < (offer.approvals ?? 1)) {
    run.decision = { ...decision, votes };
    return;
  }
  closeDecision(draft);
  carryOut(draft, decision, offer, args);
}
