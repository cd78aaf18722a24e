import type { Graph } from '@interlock/api';

/** The layout recurses once for each rank, and overflows a browser's stack well before 2,000. */
export const MAX_STATES_DRAWN = 400;
const STRIDE = MAX_STATES_DRAWN / 2;

/** Where, in written order, the drawn part begins so that a state lies well inside it. */
export function startOfPart({ nodes }: Graph, state: string): number {
  const centred = nodes.findIndex(({ id }) => id === state) - STRIDE;
  const start = Math.round(centred / STRIDE) * STRIDE;
  return Math.max(0, Math.min(start, nodes.length - MAX_STATES_DRAWN));
}

export const partOf = (graph: Graph, start: number): Graph => ({
  ...graph,
  nodes: graph.nodes.slice(start, start + MAX_STATES_DRAWN),
});
