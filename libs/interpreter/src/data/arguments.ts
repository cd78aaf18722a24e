// The arguments of a move: how they are redacted, and how they become an output and a note.
import type { JsonText } from '@interlock/json';
import { argumentPaths, namesField, outputPaths, type Transition } from '@interlock/plan';
import { NO_ARGUMENTS } from '../decisions/decision';
import type { Draft } from '../draft';
import { redactedGoalPaths } from '../requests/tool-request';
import type { Provenance, Run } from '../run';
import { addNotes } from './notes';
import { setOutput } from './outputs';
import { combined, ORDINARY, setProvenance } from './provenance';
import { learnSecrets } from './secrets';

/**
 * A field that is redacted in the goal is redacted in a move's arguments too. `outputs` are the names
 * that the arguments may be kept under.
 */
export function learnArguments(draft: Draft, args: JsonText, outputs: readonly string[]): void {
  // A rule that redacts the whole goal names no field, so it does not apply to what people enter
  // later.
  const named = redactedGoalPaths(draft).filter(namesField);
  const own = outputs.flatMap((output) => [
    ...outputPaths(draft.plan, output),
    ...argumentPaths(draft.plan, output),
  ]);
  learnSecrets(draft, args, [...named, ...own]);
}

export function setArgumentsPrivate(draft: Draft, step: string, isPrivate: boolean): void {
  setProvenance(draft, `args.${step}`, isPrivate ? { private: true } : ORDINARY);
}

/** The route's model may copy into its arguments any value that its prompt showed. */
export function setArgumentsOfModel(draft: Draft, step: string, args: JsonText): void {
  const { provenance, outputs, memories, step: failed } = draft.run;
  const shown = ['goal', ...[...outputs.keys()].map((name) => `outputs.${name}`)]
    .map((name) => provenance.get(name))
    .filter((each) => !each?.private);
  // A failure may quote its step's arguments and requests.
  const quoted = [enteredBy(failed?.mover, false), ...(failed?.units ?? [])];
  const { suppliers } = combined([...shown, ...memories, ...quoted]);
  setProvenance(draft, `args.${step}`, args === NO_ARGUMENTS ? ORDINARY : { suppliers });
}

/** Of the latest arguments for this step. They are private if entered beside a private request. */
export const argumentsProvenance = (run: Run, step: string): Provenance =>
  run.provenance.get(`args.${step}`) ?? ORDINARY;

/** The provenance of what somebody entered. */
export const enteredBy = (sub: string | undefined, hidden: boolean | undefined): Provenance =>
  combined([{ private: hidden, suppliers: sub === undefined ? undefined : [sub] }]);

export function noteArguments(draft: Draft, step: string, json: JsonText, from: Provenance): void {
  if (!draft.workflow.notesArguments || from.private || json === NO_ARGUMENTS) return;
  addNotes(draft, [json], { step, suppliers: from.suppliers });
}

/** A move's arguments become a note and, if it has no work to give one, its output. */
export function publishArguments(
  draft: Draft,
  { step, work, pause, set, private: hidden }: Transition,
  args: JsonText,
  mover?: string,
): void {
  const provenance = combined([enteredBy(mover, hidden), argumentsProvenance(draft.run, step)]);
  if (!work && !pause && !set) setOutput(draft, step, args, provenance);
  noteArguments(draft, step, args, provenance);
}
