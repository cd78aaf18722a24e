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

type PathStep = Progress['path'][number];

const moveOf = (step: PathStep): string => step.move ?? step.transition;

/** The wait timed out, or a signal interrupted it. The arrows taken then have kinds of these names. */
const isCutShort = ({ move }: PathStep): boolean => move === 'timeout' || move === 'interrupt';

/** People rejected the step, or its wait was cut short. The step neither failed nor did its work. */
const isDeclined = (step: PathStep): boolean =>
  isCutShort(step) || (step.actor === 'human' && ['reject', 'timeout'].includes(moveOf(step)));

function markOf(step: PathStep): Mark {
  if (isDeclined(step)) return 'stopped';
  return step.ok ? 'done' : 'failed';
}

const pair = (from: string, to: string): string => JSON.stringify([from, to]);

/** What a run has done to each state and arrow. A state shows its latest visit. */
export function marksOf(graph: Graph, { path, state, status }: Progress): Marks {
  const steps = path.filter((step) => !step.compensation);
  const states = new Map(steps.map((step) => [step.state, markOf(step)]));
  // A deadline's call is made beside the path, so no arrow leads to it or from it.
  const deadlines = new Set(graph.nodes.flatMap(({ id, kind }) => (kind === 'deadline' ? id : [])));
  const walked = steps.filter((step) => !deadlines.has(step.state));
  const last = walked.at(-1);
  const halted = status === 'waiting' && last?.state === state && !last.ok;
  states.set(state, halted ? 'failed' : LAST_MARKS[status]);

  // A rejected run's state is the stage that declined, which stands one arrow short of its ending.
  const rejections = graph.nodes.filter(
    ({ kind, detail }) => kind === 'end' && detail === 'rejected',
  );
  const wayOut = graph.edges.find(
    ({ from, to }) => from === state && rejections.some(({ id }) => id === to),
  );
  const end = status === 'rejected' && wayOut ? wayOut.to : state;
  if (end !== state) states.set(end, 'stopped');

  const between = new Map<string, Arrow[]>();
  for (const arrow of graph.edges) {
    const key = pair(arrow.from, arrow.to);
    between.set(key, [...(between.get(key) ?? []), arrow]);
  }
  const taken = walked.flatMap((step, index) => {
    const arrows = between.get(pair(step.state, walked[index + 1]?.state ?? end)) ?? [];
    if (!step.ok && !isDeclined(step)) return arrows.filter(({ kind }) => kind === 'failure');
    if (isCutShort(step)) return arrows.filter(({ kind }) => kind === step.move);
    const named = arrows.filter(({ label }) => label === moveOf(step));
    if (named.length > 0) return named;
    // A route's outline has no labels on the arrows that code chooses.
    const byCode = arrows.filter(({ kind }) => kind === 'deterministic');
    if (step.actor === 'deterministic' && byCode.length > 0) return byCode;
    return arrows.filter(
      ({ kind, label }) =>
        !['failure', 'timeout', 'interrupt'].includes(kind) && label !== 'reject',
    );
  });
  return { states, taken: new Set(taken) };
}
