import { type EdgeLabel, Graph as Dagre, type GraphLabel, layout } from '@dagrejs/dagre';
import type { NodeLabel, Point } from '@dagrejs/dagre';
import type { Graph } from '@interlock/api';

export type State = Graph['nodes'][number];
export type Arrow = Graph['edges'][number];

/** A state's place. A `signpost` repeats a state's name near an arrow that leads to it. */
export interface Box extends Point {
  key: string;
  state: State;
  signpost?: { from: string };
  width: number;
  height: number;
}

export interface Line {
  arrow: Arrow;
  source: string;
  target: string;
  points: Point[];
  label?: Point & { text: string };
}

export interface Drawing {
  boxes: Box[];
  lines: Line[];
  width: number;
  height: number;
}

const MOST_ARROWS_IN = { end: 1, other: 4 };
const LONGEST_LABEL = 24;

const shortened = (text: string): string =>
  text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text;

/**
 * Places a workflow from top to bottom. Where many arrows share a target, as they do `reject`, all
 * but one end at a signpost: drawn in full they would run side by side down the whole graph.
 */
export function layOut(graph: Graph): Drawing {
  const dagre = new Dagre<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  dagre.setGraph({ ranksep: 26, nodesep: 24, edgesep: 16, marginx: 20, marginy: 20 });
  const boxes: Omit<Box, 'x' | 'y'>[] = [];
  function place(state: State, signpost?: Box['signpost']): string {
    const small = signpost !== undefined || state.kind === 'end';
    const size = small
      ? { width: 50 + 7 * shortened(state.id).length, height: 28 }
      : { width: 204, height: 48 };
    // Keys are ours, since a state may have any name.
    const key = `n${boxes.length}`;
    boxes.push({ key, state, signpost, ...size });
    dagre.setNode(key, size);
    return key;
  }

  const placed = new Map(
    graph.nodes.map((state) => [state.id, { state, key: place(state), arrowsIn: [] as Arrow[] }]),
  );
  for (const arrow of graph.edges) placed.get(arrow.to)?.arrowsIn.push(arrow);

  const links = graph.edges.flatMap((arrow, index) => {
    const [from, to] = [placed.get(arrow.from), placed.get(arrow.to)];
    if (!from || !to) return [];
    const ending = to.state.kind === 'end';
    const crowded = to.arrowsIn.length > MOST_ARROWS_IN[ending ? 'end' : 'other'];
    const direct = !crowded || arrow === to.arrowsIn.at(ending ? -1 : 0);
    const target = direct ? to.key : place(to.state, { from: arrow.from });
    const text = shortened(arrow.label ?? '');
    const size = text ? { width: 10 + 6.2 * text.length, height: 14 } : {};
    // A heavier arrow is kept straighter, so the way through the steps reads as one column.
    const weight = direct && !ending ? 4 : 1;
    dagre.setEdge(from.key, target, { ...size, weight, labelpos: 'c' }, `e${index}`);
    return [{ arrow, source: from.key, target, text, name: `e${index}` }];
  });

  layout(dagre);
  const { width = 0, height = 0 } = dagre.graph();
  return {
    width,
    height,
    boxes: boxes.map((box) => {
      const { x = 0, y = 0 } = dagre.node(box.key);
      return { ...box, x, y };
    }),
    lines: links.map(({ text, name, ...link }) => {
      const { points = [], x = 0, y = 0 } = dagre.edge(link.source, link.target, name);
      return { ...link, points, label: text ? { text, x, y } : undefined };
    }),
  };
}
