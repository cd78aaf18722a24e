import { fieldsOf } from '@interlock/json';
import { toolOf } from '../../lookup';
import type { Retry } from '../../plan';
import { giveUpDeciding } from '../decisions/model-decision';
import { limitBefore } from '../limits';
import type { Failure, Outcome } from '../outcome';
import { type Call, type Halt, isToolRequest } from '../request';
import { address } from '../requests/tool-request';
import type { Draft } from '../run';
import { tryTo } from '../step-error';
import { stopAtLimit } from '../stop';
import { failureOf, halt, openCall } from './open-call';

export type FailedOutcome = Extract<Outcome, { kind: 'failed' }>;

const LONGEST_BACKOFF_MS = 3_600_000;

/** A script that timed out would time out again, so whether to rerun it is the agent's to decide. */
const scriptRetry = ({ how }: FailedOutcome): Retry => ({
  attempts: how === 'not_sent' ? 3 : 1,
  backoffMs: 200,
});

function retryOf({ workflow }: Draft, { request }: Call, outcome: FailedOutcome): Retry {
  if (request.kind === 'model') return workflow.model.retry;
  return isToolRequest(request) ? toolOf(workflow, request.tool).retry : scriptRetry(outcome);
}

/** Opens another attempt, unless that would break a limit or the run no longer wants it. */
export function sendAgain(draft: Draft, call: Call, change: Partial<Call>): void {
  const { run } = draft;
  const next = { ...call, notBefore: undefined, ...change };
  if (run.stop && next.purpose === 'task' && !next.doubtful) return;
  const limit = limitBefore(run, next.request);
  if (!limit) openCall(draft, next);
  else if (call.purpose === 'decide') giveUpDeciding(draft, limit);
  else stopAtLimit(draft, limit);
}

function askWhatHappened(draft: Draft, subject: Halt): void {
  const { run, workflow } = draft;
  const { step, index, key, request } = subject.call;
  const isTool = isToolRequest(request);
  const reconcile = isTool ? toolOf(workflow, request.tool).reconcile : undefined;
  if (isTool && reconcile !== undefined) {
    const tool = toolOf(workflow, reconcile);
    const { value } = tryTo(() => address(tool, fieldsOf(request.body), tool.fields ?? []));
    if (value) {
      const spec = { step, index, key, private: subject.call.private, subject };
      return openCall(draft, { ...spec, purpose: 'reconcile', request: value });
    }
  }
  run.halts = run.halts.concat(subject);
}

/** Ends a request's attempts. If any of them may have applied, its outcome is unknown. */
export function giveUp(draft: Draft, call: Call, failure: Failure): void {
  const { run } = draft;
  if (call.subject) run.halts = run.halts.concat(call.subject);
  else if (call.purpose === 'decide') giveUpDeciding(draft, failure);
  else if (call.purpose === 'notify') {
    run.warnings = run.warnings.concat(`notifying about ${call.step} failed with ${failure.code}`);
  } else if (!call.doubtful) halt(draft, call, failure);
  else askWhatHappened(draft, { call, failure: failureOf(call, failure), unknown: true });
}

const mayHaveApplied = (call: Call): Call =>
  call.effect === 'read' ? call : { ...call, doubtful: true };

export function failCall(draft: Draft, sent: Call, outcome: FailedOutcome): void {
  const { how, retryAfterMs = 0 } = outcome;
  const call = how === 'interrupted' || how === 'unusable' ? mayHaveApplied(sent) : sent;
  const { attempts, backoffMs } = retryOf(draft, call, outcome);
  const isSafe = how === 'not_sent' || (how === 'interrupted' && call.effect !== 'write');
  if (!isSafe || call.attempt >= attempts) return giveUp(draft, call, outcome);

  const backoff = Math.min(backoffMs * 2 ** (call.attempt - 1), LONGEST_BACKOFF_MS);
  const notBefore = draft.at + Math.max(backoff, retryAfterMs);
  sendAgain(draft, call, { attempt: call.attempt + 1, notBefore });
}

/** A crash is not the service's fault, so it uses up no attempt. */
export function loseCall(draft: Draft, sent: Call): void {
  const call = mayHaveApplied(sent);
  if (call.effect !== 'write') return sendAgain(draft, call, {});
  const message = 'the replica that sent the call stopped before it recorded a reply';
  giveUp(draft, call, { code: 'WORKER_LOST', message });
}
