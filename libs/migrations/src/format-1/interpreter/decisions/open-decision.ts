import { itemsOf, type JsonNode, kindOf, textOf, writeJson } from '@interlock/json';
import { evaluate } from '../../expressions/compile-expression';
import { toolOf } from '../../lookup';
import type { Gate, Wait } from '../../plan';
import { openCall } from '../calls/open-call';
import { requestDigest } from '../requests/request-digest';
import { scopeOf } from '../requests/prepare-units';
import { toolRequest } from '../requests/tool-request';
import type { Draft } from '../run';
import { StepError, tryTo } from '../step-error';
import { type Audience, audiencesOf, type Decision, distinct, rolesOf } from './decision';

export type DecisionSpec = Pick<Decision, 'reason' | 'offers'> & Partial<Decision>;

export function audienceOf({ run }: Draft, gate: Gate, args?: JsonNode): Audience {
  const barred = gate.allowInitiator ? [] : [run.initiator];
  if (gate.exclude !== undefined) {
    const value = evaluate(gate.exclude, scopeOf(run, args));
    for (const subject of kindOf(value) === 'array' ? itemsOf(value) : [value]) {
      if (!['string', 'number'].includes(kindOf(subject))) {
        const message = `\`${gate.exclude}\` must give a subject or a list of subjects`;
        throw new StepError('EXPRESSION_FAILED', message);
      }
      barred.push(textOf(subject));
    }
  }
  return { roles: gate.roles, claims: gate.claims, barred };
}

export function newDecision({ run, at }: Draft, spec: DecisionSpec, wait?: Wait): Decision {
  run.decisions += 1;
  return {
    step: run.stateName,
    private: false,
    ...(wait?.timeout && { deadline: at + wait.timeout.afterMs, onTimeout: wait.timeout.target }),
    ...(spec.requests && { requestDigest: requestDigest(spec.requests) }),
    ...spec,
    id: `${run.id}.${run.decisions}`,
    openedAt: at,
    votes: [],
  };
}

function notify(draft: Draft, decision: Decision, tools: readonly string[]): void {
  const { run, workflow } = draft;
  const { id, step, deadline } = decision;
  const about = Object.entries({
    run_id: run.id,
    decision_id: id,
    stage: step,
    roles: rolesOf(decision),
    ...(deadline !== undefined && { deadline: new Date(deadline) }),
  }).map(([name, value]) => [name, writeJson(value)] as const);

  tools.forEach((tool, index) => {
    const { value: request, failure } = tryTo(() =>
      toolRequest(draft, toolOf(workflow, tool), about),
    );
    const key = `${id}:notify:${index}`;
    if (request)
      openCall(draft, { step, purpose: 'notify', index, key, request, private: decision.private });
    else run.warnings = run.warnings.concat(`notifying about ${step} failed with ${failure.code}`);
  });
}

export function openDecision(draft: Draft, spec: DecisionSpec, wait?: Wait): void {
  const { run } = draft;
  const decision = newDecision(draft, spec, wait);
  run.decision = decision;
  // Operators see every run anyway, but a gate's deciders see this one from now on.
  run.audiences = distinct([...run.audiences, ...audiencesOf(decision.offers)]);
  if (wait?.notify) notify(draft, decision, wait.notify);
}

export function closeDecision({ run }: Draft): void {
  run.decision = undefined;
  run.calls = run.calls.filter(({ purpose }) => purpose !== 'notify');
}
