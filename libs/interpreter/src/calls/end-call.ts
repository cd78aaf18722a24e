import { fieldsOf, type JsonText, objectOf, trustJson } from '@interlock/json';
import { type Executor, toolOf, validate } from '@interlock/plan';
import { record } from '../changes/record';
import { routePaths } from '../data/redacted-paths';
import { learnSecrets } from '../data/secrets';
import { takeModelsChoice } from '../decisions/model-decision';
import type { Draft } from '../draft';
import type { EventOf } from '../event';
import { estimateTokens, promptTokens } from '../limits';
import type { Outcome } from '../outcome';
import { type Call, isInFlight, isToolRequest, type ModelRequest } from '../request';
import { repairMessages } from '../requests/model-request';
import type { Halt } from '../run';
import { taskOf, type UnitResult } from '../step';
import { type Objection, UNCHANGED } from '../verdict';
import { AFRESH, failCall, giveUp, loseCall, sendAgain } from './fail-call';
import { renewKey } from './keys';
import { confirmationSchema } from './needed-fields';
import { closeCalls, settleHalts } from './open-call';
import {
  type Completion,
  exitFailure,
  readCompletion,
  readExit,
  readReply,
  unfinished,
} from './read-answer';
import { succeed } from './succeed';

/** A service that keeps timing out and then denying the call has failed. */
const MOST_DENIALS = 3;

const executorOf = ({ run: { step } }: Draft, call: Call): Executor | undefined =>
  call.purpose === 'task' && step ? taskOf(step.transition, call.index)?.executor : undefined;

function learnFromReply(draft: Draft, call: Call, reply: JsonText): void {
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
  about: Pick<UnitResult, 'status' | 'suppliers'>,
): void {
  learnFromReply(draft, call, output);
  succeed(draft, call, Object.assign(readReply(executorOf(draft, call), output), about));
}

function takeDenial(draft: Draft, subject: Halt, isVoided: boolean): void {
  settleHalts(draft, [subject]);
  const key = isVoided ? renewKey(draft, subject.call) : subject.call.key;
  const call = { ...subject.call, key, doubtful: false, denials: (subject.call.denials ?? 0) + 1 };
  if (call.denials >= MOST_DENIALS) giveUp(draft, call, subject.failure);
  else sendAgain(draft, call, { ...AFRESH, attempt: call.attempt + 1 });
}

/** An answer that settles nothing leaves the outcome unknown, and so with the operators. */
function takeReconciliation(draft: Draft, subject: Halt, reply: JsonText): void {
  const fields = fieldsOf(reply);
  const output = fields.get('output') ?? trustJson('{}');
  learnFromReply(draft, subject.call, output);
  if (fields.get('done') === 'false') {
    return takeDenial(draft, subject, fields.get('voided') === 'true');
  }
  if (fields.get('done') !== 'true' || outputProblem(draft, subject.call, output)) return;
  const needed = confirmationSchema(draft.workflow, draft.run, subject.call);
  if (validate(needed, objectOf([['output', output]]))) return;
  settleHalts(draft, [subject]);
  acceptOutput(draft, subject.call, output, {});
}

function takeReply(draft: Draft, call: Call, body: JsonText, status?: number): void {
  if (call.purpose === 'reconcile') {
    learnFromReply(draft, call, body);
    const subject = draft.run.halts.find((halt) => halt.call.id === call.subject);
    return subject && takeReconciliation(draft, subject, body);
  }
  const problem = outputProblem(draft, call, body);
  if (!problem) return acceptOutput(draft, call, body, { status });
  learnFromReply(draft, call, body);
  const message = `the reply to ${call.step} does not fit its output_schema: ${problem}`;
  const failure = { code: 'INVALID_OUTPUT', message, status };
  failCall(draft, call, { kind: 'failed', how: 'unusable', ...failure });
}

function takeCompletion(
  draft: Draft,
  call: Call,
  request: ModelRequest,
  completion: Completion,
): void {
  const failure = unfinished(completion);
  if (failure) return giveUp(draft, call, failure);
  const executor = executorOf(draft, call);
  const { text } = completion;

  let fault: string | undefined;
  if (executor?.kind !== 'model') fault = takeModelsChoice(draft, completion);
  else if (!request.answerSchema && text.trim() === '') {
    return giveUp(draft, call, { code: 'MODEL_EMPTY', message: "the model's answer was empty" });
  } else {
    const result = readCompletion(executor, text);
    if (typeof result === 'string') fault = result;
    else succeed(draft, call, result);
  }

  if (fault === undefined) return;
  if (call.repair) {
    const message = `the model's answer did not fit, even after a repair call: ${fault}`;
    return giveUp(draft, call, { code: 'INVALID_ANSWER', message });
  }
  const said =
    text || (completion.toolCalls ?? []).map((tool) => `${tool.name}(${tool.arguments})`).join();
  sendAgain(draft, call, { ...AFRESH, attempt: 1, repair: true }, repairMessages(said, fault));
}

function countTokens(draft: Draft, request: ModelRequest, outcome: Outcome): void {
  if (outcome.kind === 'failed' && outcome.how === 'not_sent') {
    record(draft, 'used', { modelCalls: -1 });
  } else if (outcome.kind === 'completed') {
    const { text, toolCalls = [], tokens } = outcome;
    const written = toolCalls.reduce((sum, tool) => sum + tool.arguments.length, text.length);
    record(draft, 'used', {
      inputTokens: tokens?.input ?? promptTokens(request),
      outputTokens: tokens?.output ?? estimateTokens(written),
    });
  }
}

export function applyCallEnded(
  draft: Draft,
  { call: id, outcome }: EventOf<'call_ended'>,
): Objection {
  const call = draft.run.calls.find((open) => open.id === id);
  if (call?.status !== 'sent' || call.request.kind === 'child') return UNCHANGED;
  const { request } = call;
  closeCalls(draft, [call]);
  if (request.kind === 'model') countTokens(draft, request, outcome);

  if (outcome.kind === 'failed') {
    if (outcome.detail) learnFromReply(draft, call, outcome.detail);
    failCall(draft, call, outcome);
  } else if (outcome.kind === 'completed' && request.kind === 'model') {
    takeCompletion(draft, call, request, outcome);
  } else if (outcome.kind === 'exited' && request.kind === 'script') {
    const result = readExit(outcome);
    learnFromReply(draft, call, result.output);
    if (outcome.exitCode === 0) succeed(draft, call, result);
    else giveUp(draft, call, exitFailure(request.script, outcome));
  } else if (outcome.kind === 'replied' && isToolRequest(request)) {
    takeReply(draft, call, outcome.body, outcome.status);
  } else throw new Error(`a ${request.kind} call cannot have the outcome "${outcome.kind}"`);
  return undefined;
}

export function applyWorkerLost(draft: Draft): Objection {
  const lost = draft.run.calls.filter(isInFlight);
  closeCalls(draft, lost);
  for (const call of lost) loseCall(draft, call);
  return lost.length > 0 ? undefined : UNCHANGED;
}
