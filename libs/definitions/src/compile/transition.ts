import { trustJson } from '@interlock/json';
import {
  type Executor,
  joinedChildOf,
  type State,
  type Transition,
  type WaitOptions,
} from '@interlock/plan';
import { refuseKeys } from '../documents/keys';
import type { WrittenTransition } from '../documents/workflow';
import { compileBranch } from './branch';
import { expression, type StepContext } from './compilation';
import { compileTask, modelExecutor, scriptExecutor, toolExecutor } from './executors';
import {
  compileApproval,
  compileGate,
  compileWaitOptions,
  formOutputOf,
  needsApproval,
  refuseExtraMoves,
  refuseIdleGate,
} from './gates';
import { compileInputs } from './inputs';
import { compileQuestion } from './questions';
import { compilePauseOrSet, refuseOtherKinds, stepKindOf } from './step-kinds';
import { END } from './targets';

const NO_ARGUMENTS = trustJson('{"type":"object","additionalProperties":false}');

/** A state that a transition's `ask` or `branch` adds. It takes the rest from the written state. */
type AddedState = Pick<State, 'id' | 'transitions' | 'switch' | 'question' | 'wait' | 'private'>;

export interface CompiledTransition {
  readonly transition: Transition;
  /** What a human move's gate adds to its state's wait. */
  readonly wait?: WaitOptions;
  readonly added: AddedState[];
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
  refuseExtraMoves(gate, context);
  return { gate: compileGate(gate, context), wait: compileWaitOptions(gate, context) };
}

/** Where a transition leads, with the states that ask its question and follow its branch. */
function wayOn(
  written: WrittenTransition,
  context: StepContext,
): { target: string; added: AddedState[] } {
  const { name, place, scope, problems } = context;
  const { ask, actor } = written;
  const idOf = (part: string): string => `${scope.state}:${name}:${part}`;
  const hidden = written.private || undefined;
  const branch = written.branch && compileBranch(idOf('branch'), written.branch, context);
  if (branch)
    refuseKeys(written, ['target'], 'cannot stand with "branch"; use its "default"', context);
  else if (!written.target)
    problems.error(place.at('target'), 'MISSING_KEY', '"target" is required');
  const target = branch?.id ?? context.target(written.target ?? END, place.at('target'));
  const added = branch ? [{ ...branch, private: hidden }] : [];
  if (!ask) return { target, added };

  if (actor !== 'deterministic') {
    const message = 'a transition with "ask" must be deterministic; "who" says who answers';
    problems.error(place.at('actor'), 'INVALID_VALUE', message);
  }
  const id = idOf('ask');
  context.places.set(id, place);
  const asking = { ...context, scope: { state: id, guard: written.guard } };
  const question = {
    id,
    ...compileQuestion(ask, { target, title: written.title, private: hidden }, asking),
    private: hidden,
  };
  return { target: id, added: [question, ...added] };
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

  const kind = stepKindOf(written);
  refuseOtherKinds(written, context);
  if (kind && kind !== 'poll')
    refuseKeys(written, ['executor'], `cannot stand with "${kind}"`, context);

  const executor = executorOf(written, context);
  // Who may make a human move is decided before it is made, so `args` is not in scope.
  const approval = gated ? compileApproval(gate, actor === 'human' ? outer : context) : undefined;
  const own = isOwnGate ? ownGate(written, outer) : undefined;
  const { target, added } = wayOn(written, context);
  const work: Transition['work'] = executor && {
    kind: 'single',
    task: compileTask(written, executor, context),
    again: written.again,
  };
  const transition: Transition = {
    name,
    step: name,
    actor,
    target,
    silent: written.ask && true,
    title: written.title,
    guard: written.guard && expression(choosing, written.guard, place.at('guard'), ['boolean']),
    argumentsSchema,
    // One person asks for a gated move. The approvals are then counted on its exact request.
    gate: actor === 'human' && approval ? { ...approval.gate, approvals: 1 } : own?.gate,
    approval,
    work,
    ...compilePauseOrSet(written, work, context),
    private: written.private || undefined,
  };
  if (!joinedChildOf(transition)) refuseKeys(written, ['again'], 'needs a joined child', context);
  return { transition, wait: own?.wait, added };
}
