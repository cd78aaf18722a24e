// What comes in with a move: its arguments or its form, and its comment.
import type { JsonText } from '@interlock/json';
import type { Draft } from '../draft';
import { redactedGoalPaths } from '../requests/tool-request';
import type { Run } from '../run';
import { ORDINARY, setProvenance } from './provenance';
import { argumentPaths, namesField, outputPaths } from './redacted-paths';
import { learnSecrets } from './secrets';

/**
 * A field that is redacted in the goal is redacted in a move's arguments too. `outputs` are the names
 * that the arguments may be kept under.
 */
export function learnArguments(draft: Draft, args: JsonText, outputs: readonly string[]): void {
  // To redact the whole goal names no field, and says nothing about what people enter later.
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

/** Whether the latest arguments for this step were entered beside a private request. */
export const hasPrivateArguments = (run: Run, step: string): boolean =>
  run.provenance.get(`args.${step}`)?.private ?? false;
