import { trustJson } from '@interlock/json';
import { type Executor, joinedChildOf, type Transition, type WaitOptions } from '@interlock/plan';
import { refuseKeys } from '../documents/keys';
import type { WrittenTransition } from '../documents/workflow';
import { expression, type StepContext } from './compilation';
import {
  compileInputs,
  compileTask,
  modelExecutor,
  scriptExecutor,
  toolExecutor,
} from './executors';
import {
  compileApproval,
  compileGate,
  compileWait,
  formOutputOf,
  needsApproval,
  refuseIdleGate,
} from './gates';

const NO_ARGUMENTS = trustJson('{"type":"object","additionalProperties":false}');

export interface CompiledTransition {
  readonly transition: Transition;
  /** The timeout and notifications that a human move adds to its state's wait. */
  readonly wait?: WaitOptions;
}

function executorOf(
  { executor, input }: WrittenTransition,
  context: StepContext,
): Executor | undefined {
  const place = context.place.at('executor');
  switch (executor?.kind) {
    case 'script':
      return scriptExecutor(executor.subject, input, context);
    case 'tool': {
      const places = { tool: place.at('subject'), join: place.at('join') };
      return toolExecutor({ id: executor.subject, places, input, join: executor.join }, context);
    }
    case 'llm': {
      const { labels, role = labels ? 'classify' : 'synthesis' } = executor;
      return modelExecutor(role, executor, compileInputs(input, context), { ...context, place });
    }
    case undefined:
      return undefined;
  }
}

/** A human move with no approval after it: the gate is the move's own. */
function ownGate(
  written: WrittenTransition,
  context: StepContext,
): Pick<Transition, 'gate'> & { wait: WaitOptions } {
  const { gate = {} } = written;
  const inside = { ...context, place: context.place.at('gate') };
  refuseKeys(
    gate,
    ['on_reject'],
    'needs an approval; write another human transition to decline',
    inside,
  );
  if (written.input_schema) refuseKeys(gate, ['form'], 'cannot stand with "input_schema"', inside);
  return { gate: compileGate(gate, context), wait: compileWait(gate, context) };
}

export function compileTransition(
  written: WrittenTransition,
  outer: StepContext,
): CompiledTransition {
  const { actor, gate = {} } = written;
  const gated = needsApproval(written);
  const isOwnGate = actor === 'human' && !gated;
  const argumentsSchema = written.input_schema ?? (isOwnGate ? gate.form : undefined);
  const args = actor === 'deterministic' ? undefined : (argumentsSchema ?? NO_ARGUMENTS);
  const choosing = { ...outer, scope: { ...outer.scope, args } };
  const form = gated && gate.form ? formOutputOf(outer.name) : undefined;
  const context = { ...outer, form, scope: { ...choosing.scope, guard: written.guard } };
  const { name, place } = context;

  if (actor === 'deterministic') {
    refuseKeys(
      written,
      ['input_schema'],
      'is for a move, and nobody submits this transition',
      context,
    );
  }
  if (!written.executor) {
    refuseKeys(written, ['input', 'compensate'], 'needs an "executor"', context);
  }
  if (actor !== 'human' && !gated) refuseIdleGate(written, context);

  const executor = executorOf(written, context);
  // Who may make a human move is decided before it is made, so `args` is not in scope.
  const approval = gated ? compileApproval(gate, actor === 'human' ? outer : context) : undefined;
  const own = isOwnGate ? ownGate(written, outer) : undefined;
  const transition: Transition = {
    name,
    step: name,
    actor,
    target: context.target(written.target, place.at('target')),
    title: written.title,
    guard: written.guard && expression(choosing, written.guard, place.at('guard'), ['boolean']),
    argumentsSchema,
    // One person asks for a gated move. The approvals are then counted on its exact request.
    gate: actor === 'human' && approval ? { ...approval.gate, approvals: 1 } : own?.gate,
    approval,
    work: executor && {
      kind: 'single',
      task: compileTask(written, executor, context),
      again: written.again,
    },
    private: written.private || undefined,
  };
  if (!joinedChildOf(transition)) refuseKeys(written, ['again'], 'needs a joined child', context);
  return { transition, wait: own?.wait };
}
