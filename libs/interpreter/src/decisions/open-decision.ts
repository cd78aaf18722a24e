import { writeJson } from '@interlock/json';
import { toolOf, type WaitOptions } from '@interlock/plan';
import { openCall } from '../calls/open-call';
import { record, shareRequest } from '../changes/record';
import type { StoredDecision, StoredRequests } from '../changes/wait-changes';
import type { Draft } from '../draft';
import { RequestContext } from '../requests/request-context';
import { requestDigest } from '../requests/describe-request';
import { toolRequest } from '../requests/tool-request';
import { tryTo } from '../step-error';
import { timeoutOf } from '../waits/open-wait';
import { decisionOf } from '../waits/wait';
import { rolesOf } from './decision';

export type DecisionSpec = Pick<StoredDecision, 'reason' | 'offers'> & Partial<StoredDecision>;

export const storedDecision = (
  { run, at }: Draft,
  spec: DecisionSpec,
  wait?: WaitOptions,
): StoredDecision => ({
  step: run.stateName,
  private: false,
  ...(wait?.timeout && { deadline: at + wait.timeout.afterMs, onTimeout: wait.timeout.target }),
  notify: wait?.notify,
  ...spec,
});

export function notifyDeciders(draft: Draft): void {
  const { run, workflow } = draft;
  const decision = decisionOf(run);
  if (!decision?.notify) return;
  const { id, step, private: hidden } = decision;
  const deadline = timeoutOf(decision)?.at;
  const about = Object.entries({
    run_id: run.id,
    decision_id: id,
    stage: step,
    roles: rolesOf(decision),
    ...(deadline !== undefined && { deadline: new Date(deadline) }),
  }).map(([name, value]) => [name, writeJson(value)] as const);

  decision.notify.forEach((tool, index) => {
    const { value, failure } = tryTo(() =>
      toolRequest(new RequestContext(draft), toolOf(workflow, tool), about),
    );
    if (failure)
      return record(draft, 'warned', `notifying about ${step} failed with ${failure.code}`);
    openCall(draft, {
      step,
      purpose: 'notify',
      index,
      key: `${id}:notify:${index}`,
      request: shareRequest(draft, value.request),
      effect: toolOf(workflow, tool).effect,
      private: hidden,
      privateReply: hidden || undefined,
    });
  });
}

function recordDigest(draft: Draft): void {
  const requests = decisionOf(draft.run)?.requests;
  if (requests?.length) record(draft, 'shown_digest', requestDigest(requests));
}

export function showRequests(draft: Draft, requests: StoredRequests): void {
  record(draft, 'shown', requests);
  recordDigest(draft);
}

export function openDecision(draft: Draft, spec: DecisionSpec, wait?: WaitOptions): void {
  record(draft, 'decision_opened', storedDecision(draft, spec, wait));
  recordDigest(draft);
  notifyDeciders(draft);
}
