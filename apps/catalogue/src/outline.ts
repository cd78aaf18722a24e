import type { Graph, RouteDetail } from '@interlock/api';

type Edge = Graph['edges'][number];

/** A move's name is shown to whoever makes it. Any other label may be a value that a rule tests. */
const withoutCase = ({ from, to, label, kind }: Edge): Edge =>
  kind === 'deterministic' || kind === 'failure' ? { from, to, kind } : { from, to, label, kind };

/** A route for a caller who may not read its documents, prompts and expressions. */
export async function outlineOf(detail: RouteDetail): Promise<RouteDetail> {
  // It comes with the whole compiler, which the catalogue's start should not wait for.
  const { mermaidOf } = await import('@interlock/definitions');
  const edges = detail.graph.edges.map(withoutCase);
  const graph = {
    ...detail.graph,
    edges: [...new Map(edges.map((edge) => [JSON.stringify(edge), edge])).values()],
  };
  return {
    ...detail,
    documents: [],
    graph,
    mermaid: mermaidOf(graph),
    controls: [],
    outline: true,
  };
}
