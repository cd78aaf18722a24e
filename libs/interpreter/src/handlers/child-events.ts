import { type JsonText, kindOf, NULL, RawJson, textOf, writeJson } from '@interlock/json';
import { childCanWrite } from '@interlock/plan';
import Big from 'big.js';
import { giveUp, haltAtLimit } from '../calls/fail-call';
import { closeCalls, updateCall } from '../calls/open-call';
import { succeed } from '../calls/succeed';
import { record, updateRun, updateStep } from '../changes/record';
import { addEvidence } from '../controls/preconditions';
import { addCosts } from '../cost';
import { addSecrets } from '../data/secrets';
import { noteWriter } from '../deadlines/doubts';
import type { Draft } from '../draft';
import type { EventOf, Usage } from '../events/event';
import { reviewBudget } from '../limits/child-budgets';
import { limitFailure } from '../limits/failures';
import { noteReservation } from '../limits/model-calls';
import { type NotApplied, UNCHANGED } from '../refusal';
import type { Call } from '../request';
import { inheritDivergence } from '../restore/divergence';
import type { UnitResult } from '../step';

function childResult(id: string | undefined, status: string, result: JsonText): UnitResult {
  const output = writeJson({ run_id: id, status, result: new RawJson(result) });
  // The run's id stays out of the note, so that a later prompt does not differ from run to run.
  return { output, notes: kindOf(result) === 'null' ? [] : [textOf(result)] };
}

export function applyChildStarted(draft: Draft, event: EventOf<'child_started'>): NotApplied {
  const { run } = draft;
  const call = run.calls.find(({ id }) => id === event.call);
  if (call?.status !== 'ready' || call.request.kind !== 'child') return UNCHANGED;
  if (!call.child) record(draft, 'child_started', { step: call.step, run: event.child });
  updateRun(draft, { interrupts: undefined });
  if (run.step?.approved) updateRun(draft, { approvedWrite: true });
  if (run.deadlines.length > 0 && childCanWrite(draft.plan, call.request.route)) {
    noteWriter(draft, call.step);
  }
  if (call.request.join) {
    updateCall(draft, call, { status: 'sent', child: event.child });
    return undefined;
  }
  closeCalls(draft, [call]);
  const cost = addCosts(run.granted.cost, call.budget?.maxCost);
  const granted = {
    modelCalls: run.granted.modelCalls + (call.budget?.maxModelCalls ?? 0),
    tokens: run.granted.tokens + (call.budget?.maxTokens ?? 0),
    ...(cost !== undefined && { cost }),
  };
  updateRun(draft, { granted });
  succeed(draft, call, childResult(event.child, 'running', NULL));
  return undefined;
}

/** A child that was resumed reports its whole usage again. */
function countUsage(draft: Draft, { index }: Call, usage: Usage): void {
  const before = draft.run.step?.children.get(index)?.counted;
  const more = (key: Exclude<keyof Usage, 'cost'>): number => usage[key] - (before?.[key] ?? 0);
  record(draft, 'used', {
    steps: more('steps'),
    modelCalls: more('modelCalls'),
    inputTokens: more('inputTokens'),
    outputTokens: more('outputTokens'),
    cost:
      usage.cost &&
      Big(usage.cost)
        .minus(before?.cost ?? 0)
        .toFixed(),
  });
}

export function applyChildEnded(draft: Draft, event: EventOf<'child_ended'>): NotApplied {
  const { run } = draft;
  const call = run.calls.find(({ id }) => id === event.call);
  if (call?.status !== 'sent' || call.child === undefined) return UNCHANGED;
  const { status, usage, error, suppliers } = event;
  const lastingWrite = (status !== 'completed' && event.lastingWrite) || undefined;
  closeCalls(draft, [call]);
  if (event.diverged) inheritDivergence(draft);
  const outOfBudget = reviewBudget(draft, call, event);
  noteReservation(draft, event.reserved);
  countUsage(draft, call, usage);
  record(draft, 'unit_child', { index: call.index, run: call.child, counted: usage, lastingWrite });
  updateRun(draft, {
    approvedWrite: run.approvedWrite || event.approvedWrite,
    lastingWrite: run.lastingWrite ?? lastingWrite,
  });
  addSecrets(draft, event.secrets ?? []);
  for (const evidence of event.evidence ?? []) addEvidence(draft, evidence);

  if (status === 'completed') {
    const effect = event.wrote ? 'write' : 'read';
    const result = childResult(call.child, status, event.result);
    succeed(draft, { ...call, effect }, { ...result, private: event.private, suppliers });
  } else if (outOfBudget?.isFinal) haltAtLimit(draft, call, limitFailure(run, outOfBudget.measure));
  // Its turn comes again, and it is then resumed.
  else if (outOfBudget) updateStep(draft, { next: Math.min(call.index, run.step?.next ?? 0) });
  else {
    const why = error ? ` with ${error.code}: ${error.message}` : '';
    const message = `the child run ${call.child} ended as ${status}${why}`;
    giveUp(draft, call, { code: `CHILD_${status.toUpperCase()}`, message });
  }
  return undefined;
}
