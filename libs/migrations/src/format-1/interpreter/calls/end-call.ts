import { fieldsOf, type JsonText, trustJson } from '@interlock/json';
import { takeModelsChoice } from '../decisions/read-model-move';
import type { EventOf } from '../event';
import { estimateTokens, promptTokens } from '../limits';
import type { Outcome } from '../outcome';
import { type Call, type Halt, isInFlight, isToolRequest, type ModelRequest } from '../request';
import { repairRequest } from '../requests/model-request';
import type { Draft } from '../run';
import { failCall, giveUp, loseCall, sendAgain } from './fail-call';
import { callOf, closeCall, updateCall } from './open-call';
import { type Completion, exitFailure, readCompletion, readExit, unfinished } from './read-answer';
import { succeed } from './succeed';
import { acceptOutput, learnFromReply, unitOf } from './take-reply';

/** A service that keeps timing out and then denying the call has failed. */
const MOST_DENIALS = 3;

function takeReconciliation(draft: Draft, subject: Halt, reply: JsonText): void {
  const fields = fieldsOf(reply);
  const done = fields.get('done');
  if (done === 'false') {
    const call = { ...subject.call, doubtful: false, denials: (subject.call.denials ?? 0) + 1 };
    if (call.denials >= MOST_DENIALS) giveUp(draft, call, subject.failure);
    else sendAgain(draft, call, { attempt: call.attempt + 1 });
    return;
  }
  const output = fields.get('output') ?? trustJson('{}');
  if (done !== 'true' || acceptOutput(draft, subject.call, output)) {
    draft.run.halts = draft.run.halts.concat(subject);
  }
}

function takeReply(draft: Draft, call: Call, body: JsonText): void {
  if (call.subject) {
    learnFromReply(draft, call, body);
    return takeReconciliation(draft, call.subject, body);
  }
  const problem = acceptOutput(draft, call, body);
  if (!problem) return;
  const message = `the reply to ${call.step} does not fit its output_schema: ${problem}`;
  failCall(draft, call, { kind: 'failed', how: 'unusable', code: 'INVALID_OUTPUT', message });
}

function takeCompletion(
  draft: Draft,
  call: Call,
  request: ModelRequest,
  completion: Completion,
): void {
  const failure = unfinished(completion);
  if (failure) return giveUp(draft, call, failure);
  const executor = unitOf(draft, call)?.task?.executor;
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
  sendAgain(draft, call, {
    request: repairRequest(request, said, fault),
    attempt: 1,
    repair: true,
  });
}

function countTokens({ run }: Draft, request: ModelRequest, outcome: Outcome): void {
  const { usage } = run;
  if (outcome.kind === 'failed' && outcome.how === 'not_sent') {
    run.usage = { ...usage, modelCalls: usage.modelCalls - 1 };
  } else if (outcome.kind === 'completed') {
    const { text, toolCalls = [], tokens } = outcome;
    const written = toolCalls.reduce((sum, tool) => sum + tool.arguments.length, text.length);
    run.usage = {
      ...usage,
      inputTokens: usage.inputTokens + (tokens?.input ?? promptTokens(request)),
      outputTokens: usage.outputTokens + (tokens?.output ?? estimateTokens(written)),
    };
  }
}

export function applyCallSent(draft: Draft, event: EventOf<'call_sent'>): void {
  const { run } = draft;
  const call = callOf(draft, event.call);
  const effect = (call.request.kind === 'script' ? event.effect : undefined) ?? call.effect;
  updateCall(draft, call, { status: 'sent', effect });
  if (call.request.kind === 'model')
    run.usage = { ...run.usage, modelCalls: run.usage.modelCalls + 1 };
  if (call.purpose === 'task' && effect !== 'read' && run.step?.approved) {
    run.approvedWrite = true;
  }
}

export function applyCallEnded(draft: Draft, { call: id, outcome }: EventOf<'call_ended'>): void {
  const call = callOf(draft, id);
  const { request } = call;
  closeCall(draft, call);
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
    takeReply(draft, call, outcome.body);
  } else throw new Error(`a ${request.kind} call cannot have the outcome "${outcome.kind}"`);
}

export function applyWorkerLost(draft: Draft): void {
  const lost = draft.run.calls.filter(isInFlight);
  for (const call of lost) closeCall(draft, call);
  for (const call of lost) loseCall(draft, call);
}
