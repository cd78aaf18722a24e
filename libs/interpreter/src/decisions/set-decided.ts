import { record } from '../changes/record';
import { combined, setProvenance } from '../data/provenance';
import type { Draft } from '../draft';
import type { Decision, Vote } from './decision';

/** Sets the variable `decisions`, under the names of the state and of its step. */
export function setDecided(
  draft: Draft,
  decision: Pick<Decision, 'private'>,
  step: string,
  move: string,
  votes: readonly Vote[],
  stateName = draft.run.stateName,
): void {
  const commented = votes.filter(({ comment }) => comment);
  const comments = commented.map(({ comment = '' }) => comment);
  const provenance = combined([
    {
      private: decision.private,
      suppliers: commented.map(({ by }) => by),
    },
  ]);
  for (const name of new Set([stateName, step])) {
    record(draft, 'decided', { name, move, by: votes.map(({ by }) => by), comments, at: draft.at });
    setProvenance(draft, `decisions.${name}`, provenance);
  }
}

/** Whoever approves a call again under an earlier gate has passed that gate too, as `exclude` must know. */
export function addApprovers(draft: Draft, votes: readonly Vote[]): void {
  const { step, decided } = draft.run;
  for (const name of step?.mandate?.gateNames ?? []) {
    const earlier = decided.get(name);
    if (!earlier) continue;
    const by = [...new Set([...earlier.by, ...votes.map((vote) => vote.by)])];
    record(draft, 'decided', { name, ...earlier, by });
  }
}
