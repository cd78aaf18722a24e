// Checks a reply, learns its redacted values and records it as the result of its call.
import type { JsonText } from '@interlock/json';
import { type Executor, routePaths, toolOf, validate } from '@interlock/plan';
import { learnSecrets } from '../data/secrets';
import type { Draft } from '../draft';
import type { Call } from '../request';
import { isToolRequest } from '../request-kinds';
import { taskOf, type UnitResult } from '../step';
import { readReply } from './read-answer';
import { succeed } from './succeed';

export const executorOf = ({ run: { step } }: Draft, call: Call): Executor | undefined =>
  call.purpose === 'task' && step ? taskOf(step.transition, call.index)?.executor : undefined;

export function learnFromReply(draft: Draft, call: Call, reply: JsonText): void {
  const { workflow } = draft;
  const { request } = call;
  const own = isToolRequest(request) ? toolOf(workflow, request.tool).redact : [];
  learnSecrets(draft, reply, [...(own ?? []), ...routePaths(workflow, 'outputs', call.step)]);
}

/** How a reply breaks its tool's `output_schema`, if it does. */
export function outputProblem(
  { workflow }: Draft,
  { request }: Call,
  output: JsonText,
  subject = 'output',
): string | undefined {
  const schema = isToolRequest(request) ? toolOf(workflow, request.tool).outputSchema : undefined;
  return schema && validate(schema, output, subject);
}

/** Takes `output` as the call's reply. */
export function acceptOutput(
  draft: Draft,
  call: Call,
  output: JsonText,
  about: Pick<UnitResult, 'status' | 'headers' | 'suppliers'>,
): void {
  learnFromReply(draft, call, output);
  succeed(draft, call, Object.assign(readReply(executorOf(draft, call), output), about));
}
