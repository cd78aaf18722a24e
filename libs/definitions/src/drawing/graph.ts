import { type State, type Task, tasksOf, type Transition, type Workflow } from '@interlock/plan';
import { type FlowEdge, edgesOf } from '../flow/edges';

export interface DrawnNode {
  readonly id: string;
  readonly kind: 'code' | 'model' | 'agent' | 'person' | 'child' | 'end';
  readonly detail?: string;
  readonly gated?: boolean;
}

export interface DrawnEdge {
  readonly from: string;
  readonly to: string;
  readonly label?: string;
  readonly kind: 'deterministic' | 'agent' | 'human' | 'failure' | 'timeout';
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

function detailsOf({ work }: Transition): string[] {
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

function nodeOf(id: string, states: State[]): DrawnNode {
  const ending = states[0]?.ending;
  if (ending) return { id, kind: 'end', detail: ending.status };
  const transitions = states.flatMap((state) => state.transitions);
  const parts = new Set<string>([
    ...transitions.map(({ actor }) => (actor === 'human' ? 'person' : actor)),
    ...transitions.flatMap(tasksOf).map((task) => drawTask(task).kind),
  ]);
  return {
    id,
    kind:
      (['person', 'agent', 'child', 'model'] as const).find((kind) => parts.has(kind)) ?? 'code',
    detail: [...new Set(transitions.flatMap(detailsOf))].join(', ') || undefined,
    gated: transitions.some(({ approval }) => approval) || undefined,
  };
}

function drawEdge({ kind, from, to, transition, code }: FlowEdge): DrawnEdge {
  const ends = { from: nodeIdOf(from.id), to: nodeIdOf(to) };
  if (kind === 'rejected') return { ...ends, label: 'reject', kind: 'human' };
  if (kind !== 'taken' || !transition) {
    return { ...ends, label: code ?? kind, kind: kind === 'timeout' ? kind : 'failure' };
  }
  const { name, actor, when = 'default' } = transition;
  if (from.switch) return { ...ends, label: when, kind: actor };
  const afterFailure = !from.transitions.includes(transition);
  const isStage = name === from.name && from.onFailure.kind !== 'ask';
  return { ...ends, label: isStage ? undefined : name, kind: afterFailure ? 'failure' : actor };
}

export function drawingOf({ initial, states }: Workflow): Drawing {
  const groups = new Map<string, State[]>();
  for (const state of states) {
    groups.set(nodeIdOf(state.id), [...(groups.get(nodeIdOf(state.id)) ?? []), state]);
  }
  const edges = states
    .flatMap(edgesOf)
    .filter(({ to }) => !/:(call|branch)$/.test(to))
    .map(drawEdge);
  return {
    initial,
    nodes: Array.from(groups, ([id, group]) => nodeOf(id, group)),
    edges: [...new Map(edges.map((edge) => [JSON.stringify(edge), edge])).values()],
  };
}
