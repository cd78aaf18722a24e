// Finds out whether the choice that a state makes affects the outcome of a run.
import type { State } from '@interlock/plan';
import { type FlowEdge, followsFailure } from './edges';
import type { Flow } from './flow';

/** Names the outcome in which an edge ends, if it ends in one. No outcome's name is a state's id. */
export type OutcomeOf = (edge: FlowEdge) => string | undefined;

/** The set of all nodes, as bits. */
const ALL = -1n;

/**
 * The edges out of a state diverge when no later state or outcome lies on all their paths, that is,
 * when they have no common post-dominator. Failure edges are left out, because nobody chooses them.
 */
export class PostDominators {
  private readonly bits = new Map<string, bigint>();
  /** For each node, the nodes that every way from it must pass, itself included. */
  private readonly passed = new Map<string, bigint>();

  constructor(
    private readonly flow: Flow,
    private readonly outcomeOf: OutcomeOf,
  ) {}

  /** `ways` are edges of the state, or the names of outcomes that it can have with no edge. */
  diverge(state: State, ways: readonly (FlowEdge | string)[]): boolean {
    const nodes = ways.map((way) => (typeof way === 'string' ? way : this.nodeOf(way)));
    this.explore(nodes);
    return (this.commonTo(nodes) & ~this.bitOf(state.id)) === 0n;
  }

  private nodeOf(edge: FlowEdge): string {
    return this.outcomeOf(edge) ?? edge.to;
  }

  private bitOf(node: string): bigint {
    const bit = this.bits.get(node) ?? 1n << BigInt(this.bits.size);
    this.bits.set(node, bit);
    return bit;
  }

  private commonTo(nodes: readonly string[]): bigint {
    return nodes.reduce((common, node) => common & (this.passed.get(node) ?? ALL), ALL);
  }

  private explore(starts: readonly string[]): void {
    const onward = new Map<string, string[]>();
    const earlier = new Map<string, string[]>();
    const found = new Set(starts.filter((node) => !this.passed.has(node)));
    for (const node of found) {
      const edges = this.flow.from(node).filter((edge) => !followsFailure(edge));
      onward.set(
        node,
        edges.map((edge) => this.nodeOf(edge)),
      );
      for (const next of onward.get(node) ?? []) {
        if (!this.passed.has(next)) found.add(next);
        earlier
          .set(next, earlier.get(next) ?? [])
          .get(next)
          ?.push(node);
      }
    }
    const due = new Set([...found].reverse());
    for (const node of due) {
      due.delete(node);
      const next = onward.get(node) ?? [];
      const passed = this.bitOf(node) | (next.length > 0 ? this.commonTo(next) : 0n);
      if (passed === this.passed.get(node)) continue;
      this.passed.set(node, passed);
      for (const before of earlier.get(node) ?? []) due.add(before);
    }
  }
}
