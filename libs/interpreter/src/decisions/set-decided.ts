import { record } from '../changes/record';
import { combined, setProvenance } from '../data/provenance';
import type { Draft } from '../draft';
import type { Decision, Vote } from './decision';

/** Sets the variable `decisions`, under the names of the state and of its step. */
export function setDecided(
  draft: Draft,
  decision: Decision,
  step: string,
  move: string,
  votes: readonly Vote[],
): void {
  const commented = votes.filter(({ comment }) => comment);
  const comments = commented.map(({ comment = '' }) => comment);
  const provenance = combined([
    {
      private: decision.private,
      suppliers: commented.map(({ by }) => by),
    },
  ]);
  for (const name of new Set([draft.run.stateName, step])) {
    record(draft, 'decided', { name, move, by: votes.map(({ by }) => by), comments, at: draft.at });
    setProvenance(draft, `decisions.${name}`, provenance);
  }
}
