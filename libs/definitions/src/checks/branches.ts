import type { State } from '@interlock/plan';
import { didYouMean, listed, quoted } from '@interlock/text';
import type { Compilation } from '../compile/compilation';

/** Compares a branch's cases with the only values that it can meet. */
export function checkBranch(
  { id, transitions }: State,
  choices: readonly unknown[],
  areLabels: boolean,
  { places, problems }: Compilation,
): void {
  const place = places.get(id);
  // A number can be spelt in many ways, and a case matches only its exact text.
  if (!place || choices.some((choice) => choice !== null && !/string|boolean/.test(typeof choice)))
    return;
  const values = new Set(choices.map(String));
  const cases = new Set(transitions.map(({ when }) => when));
  for (const when of cases) {
    if (when === undefined || values.has(when)) continue;
    const message = `the value is never ${quoted(when)}${didYouMean(when, values)}`;
    problems.error(place.at('cases', when).key, 'UNKNOWN_LABEL', message);
  }
  const uncovered = [...values].filter((value) => !cases.has(value));
  if (cases.has(undefined) || uncovered.length === 0) return;
  const message = `the branch has no case for ${listed(uncovered)}, and no "default"`;
  // A designer may want a service's other answers to fail the step. But a model may choose any
  // label, so each needs a case.
  problems.report(place, areLabels ? 'error' : 'warning', 'UNCOVERED_LABEL', message);
}
