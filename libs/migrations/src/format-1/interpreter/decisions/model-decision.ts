import { type JsonText, objectOf, quote, RawJson, trustJson, writeJson } from '@interlock/json';
import { stateOf } from '../../lookup';
import type { Wait } from '../../plan';
import { openCall } from '../calls/open-call';
import { limitBefore } from '../limits';
import type { Failure } from '../outcome';
import type { ModelRequest } from '../request';
import { chatRequest, oneLine } from '../requests/model-request';
import type { Draft } from '../run';
import { mask } from '../secrets';
import { agentsOffers, type Decision } from './decision';
import { ESCALATE, escalate } from './escalate';
import { type DecisionSpec, newDecision, openDecision } from './open-decision';

/** How much of one output a decision's prompt holds, in characters. */
const OUTPUT_ROOM = 4_000;

const NO_PARAMETERS = trustJson('{"type":"object","properties":{},"additionalProperties":false}');

const clipped = (json: JsonText): JsonText =>
  json.length <= OUTPUT_ROOM
    ? json
    : quote(`${json.slice(0, OUTPUT_ROOM / 2)} … ${json.slice(-OUTPUT_ROOM / 2)}`);

function decisionRequest(draft: Draft, system: string, decision: Decision): ModelRequest {
  const { run, workflow } = draft;
  const { name, goal, guidance } = stateOf(workflow, run.state);
  const outputs = [...run.outputs]
    .filter(([step]) => !run.privateOutputs.has(step))
    .map(([step, { json }]) => [step, clipped(mask(run, json))] as const);

  const lines = [`goal: ${oneLine(mask(run, run.goal.json))}`, `state: ${name}`];
  if (goal) lines.push(`to decide: ${goal}`);
  if (guidance) lines.push(`guidance: ${guidance}`);
  if (run.rememberedNotes > 0) {
    const remembered = run.notes.slice(0, run.rememberedNotes).map((note) => new RawJson(note));
    lines.push(`earlier runs: ${oneLine(mask(run, writeJson(remembered)))}`);
  }
  if (outputs.length > 0) lines.push(`outputs: ${oneLine(objectOf(outputs))}`);
  if (decision.failure) {
    const { step, code, message, detail, private: hidden } = decision.failure;
    const told = hidden
      ? {}
      : { message, detail: detail && new RawJson(clipped(mask(run, detail))) };
    lines.push(`failure: ${oneLine(mask(run, writeJson({ step, code, ...told })))}`);
  }

  const tools = agentsOffers(decision).map(({ move, title, argumentsSchema }) => ({
    name: move,
    description: title ?? `Make the move ${move}`,
    parameters: argumentsSchema ?? NO_PARAMETERS,
  }));
  return { ...chatRequest(draft, system, lines), tools };
}

/** Opens the decision, or with `decided_by: model` puts the agent's part of it to the model. */
export function askAgent(draft: Draft, spec: DecisionSpec, wait?: Wait): void {
  const { run, workflow } = draft;
  if (!workflow.decider || spec.offers.every(({ people }) => people)) {
    return openDecision(draft, spec, wait);
  }
  const offers = spec.offers.includes(ESCALATE) ? spec.offers : [...spec.offers, ESCALATE];
  const decision = newDecision(draft, { ...spec, offers }, wait);
  const request = decisionRequest(draft, workflow.decider.system, decision);
  run.deliberation = decision;
  const limit = limitBefore(run, request);
  if (limit) return giveUpDeciding(draft, limit);
  const { id: key, step } = decision;
  openCall(draft, { step, key, request, purpose: 'decide', index: 0, private: run.private });
}

export function giveUpDeciding(draft: Draft, { code, message }: Failure): void {
  const { run } = draft;
  const { deliberation } = run;
  run.deliberation = undefined;
  if (deliberation) escalate(draft, deliberation, { code, message, step: deliberation.step });
}
