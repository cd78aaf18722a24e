import type { JsonText } from '@interlock/json';
import { AFRESH, failCall, giveUp, sendAgain } from '../calls/fail-call';
import { closeCalls } from '../calls/open-call';
import {
  type Completion,
  exitFailure,
  readCompletion,
  readExit,
  unfinished,
} from '../calls/read-answer';
import { takeReconciliation } from '../calls/reconcile';
import { succeed } from '../calls/succeed';
import { acceptOutput, executorOf, learnFromReply, outputProblem } from '../calls/take-reply';
import { record } from '../changes/record';
import { takeModelsChoice } from '../decisions/read-model-move';
import type { Draft } from '../draft';
import type { EventOf } from '../event';
import { estimateTokens, promptTokens } from '../limits';
import type { Outcome } from '../outcome';
import { type Call, isToolRequest, type ModelRequest } from '../request';
import { repairMessages } from '../requests/model-request';
import { type Objection, UNCHANGED } from '../verdict';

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
