import {
  fieldOr,
  formOf,
  isTool,
  label,
  type Outline,
  outputOr,
  ruleOf,
  type Site,
} from './outline';
import { pauseOf } from './pauses';

/** The state that the transition of this name leaves. */
const at = (name: string) => (name === 'reject' ? name : `at_${name}`);

function executorOf(name: string, work?: string) {
  if (work === 'model') return { kind: 'llm' };
  if (work === 'script') return { kind: 'script', subject: name };
  return { kind: 'tool', subject: name, join: work === 'detached' ? false : undefined };
}

const declining = (outline: Outline, step, gate) => ({
  target: at(outline.target(step, gate.onReject)),
  actor: 'human',
});

function gateState(outline: Outline, step, name: string, gate) {
  if (gate.private) outline.privateForms.add(name);
  const move = {
    target: at(step.id),
    actor: 'human',
    input_schema: formOf(gate.form),
    private: gate.private,
    gate: outline.gate(step, name, gate, at),
  };
  return { transitions: { [name]: move, [`${name}_no`]: declining(outline, step, gate) } };
}

function pauseState(outline: Outline, step) {
  const { id, gateBefore, pause } = step;
  const name = `${id}_wait`;
  const way = {
    target: at(gateBefore ? `${id}_gate` : id),
    actor: 'deterministic',
    executor: pause.kind === 'poll' ? executorOf(name) : undefined,
    ...pauseOf(outline, step, at),
  };
  return { transitions: { [name]: way } };
}

function onFailure(outline: Outline, step) {
  const { id, onFailure: where } = step;
  if (where === undefined) return undefined;
  if (where === 'escalate') return { default: 'escalate' };
  if (where === 'by_code') return { cases: { HTTP_409: at(id) } };
  if (where !== 'repair') return { default: at(outline.target(step, where)) };
  const { form, ...gate } = step.repairGate ?? {};
  const written = outline.gate(step, `${id}_fix`, {
    ...gate,
    timeout: undefined,
    notifies: undefined,
  });
  const move = { target: at(id), actor: 'human', input_schema: formOf(form), gate: written };
  return { [`${id}_fix`]: move };
}

function workState(outline: Outline, step, target: string, asksAgain: boolean) {
  const { id, gateBefore, actor = 'deterministic', repairGate = {} } = step;
  const work = step.work === 'query' ? 'read' : step.work;
  const isHuman = actor === 'human';
  const isRepaired = step.onFailure === 'repair';
  const controlled = work === 'model' || work === 'script' ? undefined : step.controlled;
  const ownGate = work === 'model' ? undefined : step.ownGate;
  const isLedTo = actor === 'deterministic' && gateBefore;
  const waits =
    work !== 'model' &&
    Boolean(step.sideEffect || (!isHuman && (ownGate || (controlled && !isLedTo))));
  const isOwnMove = isHuman && !waits && (controlled || (work !== 'model' && work !== 'read'));
  const before = {
    [`${id}_gate`]: ruleOf(gateBefore),
    ...(isRepaired && { [`${id}_fix`]: ruleOf(repairGate) }),
  };
  const about: Partial<Site> = {
    stage: id,
    controlled,
    isOwnMove,
    startsOver: !asksAgain || step.againAll,
    failureLeadsOn: step.onFailure !== undefined && step.onFailure !== 'escalate',
  };
  const gates =
    waits || isOwnMove
      ? { own: ruleOf(ownGate), before: {} }
      : controlled && { own: ruleOf(), before };
  const moveForm = actor === 'deterministic' ? undefined : step.moveForm;
  const entered = {
    ...(gateBefore?.form && { by_gate: fieldOr(`${id}_gate`, 'amount') }),
    ...(isRepaired && repairGate.form && { by_fix: fieldOr(`${id}_fix`, 'amount') }),
    ...(waits && ownGate?.form === 'required' && { by_form: `outputs.${id}_approval.amount` }),
    ...(moveForm === 'required' && { by_move: 'args.amount' }),
    ...(moveForm === 'optional' && { by_move: "has(args.amount) ? args.amount : 'none'" }),
  };
  const approval = waits && {
    form: formOf(ownGate?.form),
    on_reject: ownGate?.onReject && at(outline.target(step, ownGate.onReject)),
  };
  const move = {
    target,
    actor,
    executor: executorOf(id, work),
    again: asksAgain ? (step.againAll ? 'all' : 'unfinished') : undefined,
    input_schema: formOf(moveForm),
    ...outline.task(step, { ...step, work }, id, entered, { ...about, gates }),
    side_effect: waits || undefined,
    gate: ownGate && { ...outline.gate(step, id, ownGate, at), ...approval },
  };
  const other = actor !== 'deterministic' && { [`${id}_no`]: declining(outline, step, {}) };
  return { transitions: { [id]: move, ...other }, on_failure: onFailure(outline, step) };
}

/** Guards on the step's label choose the way on. Without a label, the agent does. */
function loopState(outline: Outline, step) {
  const { id, loopsTo, work } = step;
  const way = (name: string, where: string) => ({
    target: at(outline.target(step, where)),
    actor: isTool(work) ? 'deterministic' : 'agent',
    guard: isTool(work) ? `outputs.${id}.label == '${label(name, step.private)}'` : undefined,
  });
  const back = way('b', loopsTo === 'next' ? 'reject' : loopsTo);
  return { transitions: { [`${id}_on`]: way('a', 'next'), [`${id}_back`]: back } };
}

export function stateMachine(outline: Outline, again: string[]) {
  const { screen, steps } = outline;
  const states = {};
  if (screen) {
    const executor = executorOf(screen);
    const way = { target: at(steps[0].entry), actor: 'deterministic', executor };
    states[at(screen)] = { transitions: { [screen]: way } };
  }
  for (const step of steps) {
    const { id, entry, gateBefore, loopsTo } = step;
    if (step.pause) states[at(entry)] = pauseState(outline, step);
    if (gateBefore) states[at(`${id}_gate`)] = gateState(outline, step, `${id}_gate`, gateBefore);
    const after = at(loopsTo ? `${id}_loop` : outline.target(step, 'next'));
    states[at(id)] = workState(outline, step, after, again.includes(id));
    if (loopsTo) states[after] = loopState(outline, step);
  }
  states[at('end')] = { terminal: true, result: outputOr(steps.at(-1).id) };
  return { states };
}
