import { fieldOr, formOf, isTool, label, type Outline, ruleOf, type Site } from './outline';
import { pauseOf } from './pauses';

function gateOf(outline: Outline, step, id: string, gate) {
  const on_reject = gate.onReject && outline.target(step, gate.onReject);
  return { ...outline.gate(step, id, gate), form: formOf(gate.form), on_reject };
}

function gateStage(outline: Outline, step, id: string, gate) {
  if (gate.private) outline.privateForms.add(id);
  const moves = gate.extraMove && {
    send_back: { next: outline.target(step, gate.extraMove), form: formOf('optional') },
  };
  return {
    id,
    type: 'human_gate',
    private: gate.private,
    gate: { ...gateOf(outline, step, id, gate), moves },
  };
}

function workOf(name: string, work?: string) {
  if (work === 'model') return { llm_role: 'synthesis' };
  if (work === 'query') return { tool: name, llm_role: 'query_formulation' };
  return { tool: name, join: work === 'detached' ? false : undefined };
}

function onFailure(outline: Outline, step) {
  const { id, onFailure: where } = step;
  if (where === 'repair') return `${id}_fix`;
  if (where === 'by_code') return { cases: { HTTP_409: id }, default: 'escalate' };
  return where && outline.target(step, where);
}

/** The repair gate's list, or else that of the tool before, or else the first one. */
function listOf(outline: Outline, { id, index, onFailure: where, repairGate, reads }): string {
  const before = outline.steps[index - 1];
  const first = outline.id === 'main' ? 'goal.items' : "['a', 'b', 'a']";
  const isRead = reads === 'output' && before && !before.fanOut && isTool(before.work);
  const list = isRead ? `(${fieldOr(before.id, 'items', first)})` : first;
  return where === 'repair' && repairGate?.form ? fieldOr(`${id}_fix`, 'items', list) : list;
}

/** A stage cannot run a script, and a member of `parallel` cannot write a query. */
const asStage = (task, isMember: boolean) =>
  task.work === 'script' || (isMember && task.work === 'query')
    ? { ...task, work: undefined }
    : task;

function workStage(outline: Outline, step, asksAgain: boolean) {
  const { id, fanOut, gateBefore, repairGate = {} } = step;
  const first = asStage(step, fanOut === 'parallel');
  const isRepaired = step.onFailure === 'repair';
  const isCall = first.work !== 'model';
  const ownGate = isCall ? step.ownGate : undefined;
  const controlled = isCall ? step.controlled : undefined;
  const waits = isCall && Boolean(step.sideEffect || ownGate || (controlled && !gateBefore));
  const before = {
    ...(gateBefore && { [`${id}_gate`]: ruleOf(gateBefore) }),
    ...(isRepaired && { [`${id}_fix`]: ruleOf(repairGate) }),
  };
  const about: Partial<Site> = {
    stage: id,
    itemField: fanOut === 'for_each' ? `${outline.prefix}_item` : undefined,
    gates:
      waits || controlled ? { own: ruleOf(ownGate), before: ownGate ? {} : before } : undefined,
    startsOver: asksAgain ? step.againAll : !fanOut,
    failureLeadsOn: step.onFailure !== undefined && step.onFailure !== 'escalate',
  };
  const entered = {
    ...(gateBefore?.form && { by_gate: fieldOr(`${id}_gate`, 'amount') }),
    ...(isRepaired && repairGate.form && { by_fix: fieldOr(`${id}_fix`, 'amount') }),
    ...(ownGate?.form === 'required' && { by_form: `outputs.${id}_approval.amount` }),
  };
  const stageOf = (task, name: string, more = {}) => ({
    id: name,
    ...workOf(name, task.work),
    ...outline.task(step, task, name, entered, { ...about, ...more }),
  });
  const own = {
    ...stageOf(first, fanOut === 'parallel' ? `${id}_a` : id, { controlled }),
    side_effect: waits || undefined,
  };
  const routing = {
    id,
    gate: ownGate && gateOf(outline, step, id, ownGate),
    on_failure: onFailure(outline, step),
    again: asksAgain ? (step.againAll ? 'all' : 'unfinished') : undefined,
  };
  if (fanOut === 'parallel') {
    return { ...routing, parallel: [own, stageOf(asStage(step.beside ?? {}, true), `${id}_b`)] };
  }
  const each = fanOut && {
    for_each: listOf(outline, step),
    concurrency: 2,
    on_item_failure: step.continues && 'continue',
  };
  return { ...own, ...routing, ...each };
}

function stagesOf(outline: Outline, step, again: string[]) {
  const { id, gateBefore, loopsTo } = step;
  const stages: any[] = [workStage(outline, step, again.includes(id))];
  if (gateBefore) stages.unshift(gateStage(outline, step, `${id}_gate`, gateBefore));
  if (step.pause) {
    const tool = step.pause.kind === 'poll' ? `${id}_wait` : undefined;
    stages.unshift({ id: `${id}_wait`, tool, ...pauseOf(outline, step) });
  }
  if (!loopsTo) return stages;
  const hasLabel = !step.fanOut && isTool(step.work);
  if (!hasLabel) stages.push({ id: `${id}_check`, tool: outline.lookup(`${id}_check`) });
  const hidden = hasLabel && step.private;
  stages.at(-1).branch = {
    value: `outputs.${stages.at(-1).id}.label`,
    cases: {
      [label('a', hidden)]: outline.target(step, 'next'),
      [label('b', hidden)]: outline.target(step, loopsTo === 'next' ? 'reject' : loopsTo),
    },
  };
  return stages;
}

export function stageList(outline: Outline, again: string[]) {
  const { screen, steps } = outline;
  const stages = steps.flatMap((step) => stagesOf(outline, step, again));
  const repairs = steps
    .filter((step) => step.onFailure === 'repair')
    .map((step) => ({
      ...gateStage(outline, step, `${step.id}_fix`, step.repairGate ?? {}),
      next: step.id,
    }));
  if (!stages.at(-1).branch) stages.at(-1).next = 'end';
  return { stages: [...(screen ? [{ id: screen, tool: screen }] : []), ...stages, ...repairs] };
}
