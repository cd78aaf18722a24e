import type { Graph, RunStatus, TimelinePage } from '@interlock/api';
import type { Arrow } from './lay-out';

export interface Progress {
  path: TimelinePage['path'];
  state: string;
  status: RunStatus;
}

export type Mark = 'unvisited' | 'done' | 'failed' | 'current' | 'stopped';

export interface Marks {
  states: ReadonlyMap<string, Mark>;
  taken: ReadonlySet<Arrow>;
}

const LAST_MARKS: Record<RunStatus, Mark> = {
  running: 'current',
  waiting: 'current',
  completed: 'done',
  failed: 'failed',
  rejected: 'stopped',
  cancelled: 'stopped',
};

const pair = (from: string, to: string): string => JSON.stringify([from, to]);

/** What a run has done to each state and arrow. A state shows its latest visit. */
export function marksOf(graph: Graph, { path, state, status }: Progress): Marks {
  const steps = path.filter((step) => !step.compensation);
  const states = new Map<string, Mark>(steps.map((s) => [s.state, s.ok ? 'done' : 'failed']));
  const last = steps.at(-1);
  const halted = status === 'waiting' && last?.state === state && !last.ok;
  states.set(state, halted ? 'failed' : LAST_MARKS[status]);

  const between = new Map<string, Arrow[]>();
  for (const arrow of graph.edges) {
    const key = pair(arrow.from, arrow.to);
    between.set(key, [...(between.get(key) ?? []), arrow]);
  }
  const taken = steps.flatMap((step, index) => {
    const arrows = between.get(pair(step.state, steps[index + 1]?.state ?? state)) ?? [];
    const named = arrows.filter(({ label }) => label === (step.move ?? step.transition));
    if (step.ok && named.length > 0) return named;
    return arrows.filter(({ kind }) => (kind === 'failure') !== step.ok);
  });
  return { states, taken: new Set(taken) };
}
