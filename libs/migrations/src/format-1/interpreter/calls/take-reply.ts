import type { JsonText } from '@interlock/json';
import { validate } from '../../json-schema';
import { toolOf } from '../../lookup';
import { type Call, isToolRequest, type Unit } from '../request';
import type { Draft } from '../run';
import { learnSecrets, routePaths } from '../secrets';
import { readReply } from './read-answer';
import { succeed } from './succeed';

export const unitOf = ({ run }: Draft, call: Call): Unit | undefined =>
  call.purpose === 'task' ? run.step?.units?.[call.index] : undefined;

export function learnFromReply(draft: Draft, call: Call, reply: JsonText): void {
  const { workflow } = draft;
  const { request } = call;
  const own = isToolRequest(request) ? toolOf(workflow, request.tool).redact : [];
  learnSecrets(draft, reply, [...(own ?? []), ...routePaths(workflow, 'outputs', call.step)]);
}

/** Takes `output` as the call's reply, or says how it breaks the tool's `output_schema`. */
export function acceptOutput(
  draft: Draft,
  call: Call,
  output: JsonText,
  check = true,
): string | undefined {
  const { request } = call;
  learnFromReply(draft, call, output);
  const schema =
    check && isToolRequest(request) ? toolOf(draft.workflow, request.tool).outputSchema : undefined;
  const problem = schema && validate(schema, output, 'output');
  if (!problem) succeed(draft, call, readReply(unitOf(draft, call), output));
  return problem;
}
