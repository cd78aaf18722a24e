import type { State } from '@interlock/plan';
import { type FlowEdge, edgesOf } from './edges';

/** States with their edges, indexed both ways. */
export class Flow {
  readonly edges: readonly FlowEdge[];
  /** The initial state, and each deadline: it may fall due before any step has run. */
  readonly starts: readonly string[];
  readonly states = new Map<string, State>();
  private readonly leaving = new Map<string, FlowEdge[]>();
  private readonly entering = new Map<string, FlowEdge[]>();

  constructor(readonly graph: { readonly initial: string; readonly states: readonly State[] }) {
    for (const state of graph.states) {
      this.states.set(state.id, state);
      this.leaving.set(state.id, edgesOf(state));
      this.entering.set(state.id, []);
    }
    this.starts = [
      graph.initial,
      ...graph.states.flatMap(({ id, deadline }) => (deadline ? id : [])),
    ];
    this.edges = [...this.leaving.values()].flat();
    for (const edge of this.edges) this.entering.get(edge.to)?.push(edge);
  }

  from(state: string): readonly FlowEdge[] {
    return this.leaving.get(state) ?? [];
  }

  into(state: string): readonly FlowEdge[] {
    return this.entering.get(state) ?? [];
  }

  /** All that the starts reach along `open` edges, nearest first. */
  reach(open: (edge: FlowEdge) => boolean = () => true): Reach {
    const arrivals = new Map<string, FlowEdge | undefined>(
      this.starts.map((id) => [id, undefined]),
    );
    for (const state of arrivals.keys()) {
      for (const edge of this.from(state)) {
        if (!arrivals.has(edge.to) && open(edge)) arrivals.set(edge.to, edge);
      }
    }
    return new Reach(arrivals);
  }

  /** Whether some path leads from one of `starts` to `state`. */
  leadsTo(starts: readonly string[], state: string): boolean {
    const found = new Set(starts);
    for (const next of found) {
      if (next === state) return true;
      for (const { to } of this.from(next)) found.add(to);
    }
    return false;
  }

  /** The states from which some path leads to one that is `wanted`, those included. */
  leadingTo(wanted: (state: State) => boolean): Set<string> {
    const found = new Set(this.graph.states.filter(wanted).map(({ id }) => id));
    for (const state of found) for (const { from } of this.into(state)) found.add(from.id);
    return found;
  }
}

export class Reach {
  constructor(private readonly arrivals: ReadonlyMap<string, FlowEdge | undefined>) {}

  has(state: string): boolean {
    return this.arrivals.has(state);
  }

  /** A shortest path from the start to a state that was reached. */
  pathTo(state: string): FlowEdge[] {
    const path: FlowEdge[] = [];
    for (let edge = this.arrivals.get(state); edge; edge = this.arrivals.get(edge.from.id)) {
      path.push(edge);
    }
    return path.reverse();
  }
}
