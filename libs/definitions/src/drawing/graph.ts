import {
  type Pause,
  type State,
  type Task,
  tasksOf,
  type Transition,
  type Workflow,
} from '@interlock/plan';
import { type FlowEdge, edgesOf } from '../flow/edges';
import { durationOf } from '../yaml/fields';

export interface DrawnNode {
  readonly id: string;
  readonly kind: 'code' | 'model' | 'agent' | 'person' | 'child' | 'wait' | 'deadline' | 'end';
  readonly detail?: string;
  readonly gated?: boolean;
}

export interface DrawnEdge {
  readonly from: string;
  readonly to: string;
  readonly label?: string;
  readonly kind: 'deterministic' | 'agent' | 'human' | 'failure' | 'timeout' | 'interrupt';
}

/** A workflow as it was written: one node for each stage or state. */
export interface Drawing {
  readonly initial: string;
  readonly nodes: DrawnNode[];
  readonly edges: DrawnEdge[];
}

/** All the rejected endings that `reject` stands for are drawn as one. */
const nodeIdOf = (state: string): string =>
  state.endsWith(':reject') ? 'reject' : state.replace(/:.*/, '');

/** The kind of node that stands for a task, and the name that is written in it. */
function drawTask({ executor }: Task): { kind: DrawnNode['kind']; subject: string } {
  switch (executor.kind) {
    case 'tool':
      return { kind: 'code', subject: executor.tool };
    case 'script':
      return { kind: 'code', subject: executor.script };
    case 'model':
      return { kind: 'model', subject: executor.role };
    case 'child':
      return { kind: 'child', subject: executor.route };
  }
}

function detailsOfWork({ work }: Transition): string[] {
  switch (work?.kind) {
    case undefined:
      return [];
    case 'single':
      return [drawTask(work.task).subject];
    case 'parallel':
      return work.tasks.map((task) => drawTask(task).subject);
    case 'for_each':
      return [`each: ${drawTask(work.task).subject}`];
    case 'prefetch':
      return work.corpora.map(({ id }) => id);
  }
}

function describePause(pause: Pause, tool = ''): string {
  switch (pause.kind) {
    case 'timer': {
      const { afterMs = 0, at } = pause.until;
      return at === undefined ? `wait ${durationOf(afterMs)}` : `wait until ${at}`;
    }
    case 'signal':
      return `signal: ${pause.signal}`;
    case 'poll':
      return `poll: ${tool} every ${durationOf(pause.everyMs)}`;
  }
}

function detailsOf({ transitions, question, deadline }: State): string[] {
  if (question !== undefined) return ['question'];
  return transitions.flatMap((transition) => {
    const { pause, set } = transition;
    const details = detailsOfWork(transition);
    if (deadline) return `${details.join()} at ${deadline.at}`;
    if (set) return `set: ${set.map(([name]) => name).join(' ')}`;
    return pause ? describePause(pause, details[0]) : details;
  });
}

const KINDS_BY_RANK = ['deadline', 'person', 'agent', 'wait', 'child', 'model'] as const;

function nodeOf(id: string, states: State[]): DrawnNode {
  const ending = states[0]?.ending;
  if (ending) return { id, kind: 'end', detail: ending.status };
  const transitions = states.flatMap((state) => state.transitions);
  const parts = new Set<string>([
    ...transitions.map(({ actor }) => (actor === 'human' ? 'person' : actor)),
    ...transitions.flatMap(tasksOf).map((task) => drawTask(task).kind),
    ...transitions.flatMap(({ pause }) => (pause ? 'wait' : [])),
    ...states.flatMap(({ deadline }) => (deadline ? 'deadline' : [])),
  ]);
  return {
    id,
    kind: KINDS_BY_RANK.find((kind) => parts.has(kind)) ?? 'code',
    detail: [...new Set(states.flatMap(detailsOf))].join(', ') || undefined,
    gated: transitions.some(({ approval }) => approval) || undefined,
  };
}

/** `chooser` is the transition that led to a branch in a state machine. */
function drawEdge(
  { kind, from, to, transition, code, signal }: FlowEdge,
  chooser: Transition | undefined,
): DrawnEdge {
  const ends = { from: nodeIdOf(from.id), to: nodeIdOf(to) };
  if (kind === 'rejected') return { ...ends, label: 'reject', kind: 'human' };
  if (kind === 'interrupt') return { ...ends, label: signal, kind };
  if (kind !== 'taken' || !transition) {
    return { ...ends, label: code ?? kind, kind: kind === 'timeout' ? kind : 'failure' };
  }
  const { name, actor, when = 'default' } = transition;
  const afterFailure = !from.transitions.includes(transition);
  if (from.switch && !afterFailure) {
    const label = chooser ? `${chooser.step}: ${when}` : when;
    return { ...ends, label, kind: chooser?.actor ?? actor };
  }
  const isStage = name === from.name && from.onFailure.kind !== 'ask';
  return { ...ends, label: isStage ? undefined : name, kind: afterFailure ? 'failure' : actor };
}

export function drawingOf({ initial, states, stateMachine }: Workflow): Drawing {
  const groups = new Map<string, State[]>();
  for (const state of states) {
    groups.set(nodeIdOf(state.id), [...(groups.get(nodeIdOf(state.id)) ?? []), state]);
  }
  const all = states.filter(({ deadline }) => !deadline).flatMap(edgesOf);
  const choosers = new Map(stateMachine ? all.map(({ to, transition }) => [to, transition]) : []);
  const edges = all
    .filter(({ to }) => !/:(call|branch|ask)$/.test(to))
    .map((edge) => drawEdge(edge, choosers.get(edge.from.id)));
  return {
    initial,
    nodes: Array.from(groups, ([id, group]) => nodeOf(id, group)),
    edges: [...new Map(edges.map((edge) => [JSON.stringify(edge), edge])).values()],
  };
}
