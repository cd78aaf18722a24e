import { type JsonText, quote, RawJson, trustJson, writeJson } from '@interlock/json';
import { stateOf, type WaitOptions } from '@interlock/plan';
import { oneLine } from '@interlock/text';
import { openCall } from '../calls/open-call';
import { record, shareRequest } from '../changes/record';
import { type StoredModelRequest, writeRequest } from '../changes/stored-request';
import type { Part } from '../changes/text';
import { forPrompt } from '../data/files';
import { maskNotes } from '../data/notes';
import { isPrivateOutput } from '../data/provenance';
import { mask } from '../data/secrets';
import { type Draft, report } from '../draft';
import { limitBefore } from '../limits/limit-before';
import { chatRequest, shownFields } from '../requests/model-request';
import { agentOffers, type Decision } from './decision';
import { type DecisionSpec, storedDecision } from './open-decision';
import { openWithRequests } from './open-with-requests';
import { ESCALATE, forOperators } from './recovery-moves';

/** How much of one output a decision's prompt holds, in characters. */
const MAX_OUTPUT_LENGTH = 4_000;

const NO_PARAMETERS = trustJson('{"type":"object","properties":{},"additionalProperties":false}');

const clipped = (json: JsonText): JsonText =>
  json.length <= MAX_OUTPUT_LENGTH
    ? json
    : quote(`${json.slice(0, MAX_OUTPUT_LENGTH / 2)} … ${json.slice(-MAX_OUTPUT_LENGTH / 2)}`);

function decisionRequest(draft: Draft, system: string, decision: Decision): StoredModelRequest {
  const { run, workflow } = draft;
  const { name, goal, guidance } = stateOf(workflow, run.state);
  const outputs = [...run.outputs]
    .filter(([step]) => !isPrivateOutput(run, step))
    .map(([step, { json }]) => [step, clipped(forPrompt(draft, json))] as const);

  const lines: Part[][] = [
    ['goal: ', oneLine(forPrompt(draft, run.goal.json))],
    [`state: ${name}`],
  ];
  if (goal) lines.push([`to decide: ${goal}`]);
  if (guidance) lines.push([`guidance: ${guidance}`]);
  if (run.memories.length > 0) {
    maskNotes(draft);
    const memories = [[0, run.memories.length] as const];
    lines.push(['earlier runs: [', { as: 'quoted', between: ',', memories }, ']']);
  }
  if (outputs.length > 0) lines.push(['outputs: ', ...shownFields(draft, outputs)]);
  if (decision.failure) {
    const { step, code, message, detail, private: hidden } = decision.failure;
    const told = hidden
      ? {}
      : { message, detail: detail && new RawJson(clipped(forPrompt(draft, detail))) };
    lines.push(['failure: ', oneLine(mask(run, writeJson({ step, code, ...told })))]);
  }

  const tools = agentOffers(decision).map(({ move, title, argumentsSchema }) => ({
    name: move,
    description: title ?? `Make the move ${move}`,
    parameters: argumentsSchema ?? NO_PARAMETERS,
  }));
  return { ...chatRequest(workflow.model, system, lines), tools };
}

/** Opens the decision, or with `decided_by: model` puts the agent's part of it to the model. */
export function askAgent(draft: Draft, spec: DecisionSpec, wait?: WaitOptions): void {
  const { run, workflow } = draft;
  if (spec.offers.every(({ people }) => people)) return openWithRequests(draft, spec, wait);
  if (!workflow.decider || spec.question) {
    // An initiator cannot decide what is private from them.
    const hasNoAgent = [run.unattended, run.private, spec.question?.private].includes(true);
    const offers = hasNoAgent ? forOperators(spec.offers) : spec.offers;
    return openWithRequests(draft, { ...spec, offers }, wait);
  }
  const offers = spec.offers.includes(ESCALATE) ? spec.offers : [...spec.offers, ESCALATE];
  record(draft, 'deliberation', storedDecision(draft, { ...spec, offers }, wait));
  const decision = run.deliberation;
  if (!decision) return;
  const request = decisionRequest(draft, workflow.decider.system, decision);
  const limit = limitBefore(run, writeRequest(run, request));
  if (limit) return report(draft, { kind: 'model_gave_up', failure: limit });
  openCall(draft, {
    step: decision.step,
    key: decision.id,
    request: shareRequest(draft, request),
    purpose: 'decide',
    index: 0,
    effect: 'read',
    private: run.private,
  });
}
