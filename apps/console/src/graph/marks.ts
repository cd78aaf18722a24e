import type { RunStatus, TimelinePage } from '@interlock/api';
import type { Arrow, Box, Drawing } from './lay-out';

export interface Progress {
  path: TimelinePage['path'];
  state: string;
  status: RunStatus;
}

export type Mark = 'unvisited' | 'done' | 'failed' | 'current' | 'stopped';

export interface Marks {
  ofBox(box: Box): Mark;
  taken(arrow: Arrow): boolean;
}

const pair = (from: string, to: string): string => JSON.stringify([from, to]);

/** What a run has done to each state and arrow. A state shows its latest visit. */
export function marksOf(drawing: Drawing, { path, state, status }: Progress): Marks {
  const steps = path.filter((step) => !step.compensation);
  const marks = new Map<string, Mark>(
    steps.map((step) => [step.state, step.ok ? 'done' : 'failed']),
  );
  if (status === 'failed') marks.set(state, 'failed');
  else if (status === 'completed') marks.set(state, 'done');
  else if (status !== 'running' && status !== 'waiting') marks.set(state, 'stopped');
  else if (marks.get(state) !== 'failed' || status === 'running') marks.set(state, 'current');

  const between = new Map<string, Arrow[]>();
  for (const { arrow } of drawing.lines) {
    const key = pair(arrow.from, arrow.to);
    between.set(key, [...(between.get(key) ?? []), arrow]);
  }
  const taken = new Set<Arrow>();
  steps.forEach((step, index) => {
    const key = pair(step.state, steps[index + 1]?.state ?? state);
    const arrows = between.get(key) ?? [];
    const named = arrows.filter(({ label }) => label === (step.move ?? step.transition));
    const fitting = arrows.filter(({ kind }) => (kind === 'failure') !== step.ok);
    for (const arrow of named.length > 0 ? named : fitting) taken.add(arrow);
  });

  const sources = new Map(drawing.lines.map((line) => [line.target, line.arrow]));
  return {
    taken: (arrow) => taken.has(arrow),
    ofBox(box) {
      const way = sources.get(box.key);
      const repeated = box.signpost !== undefined || box.state.kind === 'end';
      if (repeated && way && !taken.has(way)) return 'unvisited';
      if (box.signpost && box.state.kind !== 'end') return 'done';
      return marks.get(box.state.id) ?? 'unvisited';
    },
  };
}
