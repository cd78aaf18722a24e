import type { Graph } from '@interlock/api';
import type { Arrow } from './lay-out';

/**
 * Makes one arrow of a branch's cases that share a target. A run's path does not say which of them
 * held, and marking each would claim that all did.
 */
export function joinCases(graph: Graph): Graph {
  const arrows = new Map<string | Arrow, Arrow>();
  for (const arrow of graph.edges) {
    const key = arrow.kind === 'deterministic' ? JSON.stringify([arrow.from, arrow.to]) : arrow;
    const labels = [arrows.get(key)?.label, arrow.label].filter(Boolean);
    arrows.set(key, { ...arrow, label: labels.join(' or ') || undefined });
  }
  return { ...graph, edges: [...arrows.values()] };
}
