import type { FlowEdge } from './edges';
import type { Flow, Reach } from './flow';

/** The facts that hold on arrival at each state, whichever path led there. A fact is never lost. */
export class GuaranteedFacts {
  private readonly bits = new Map<string, bigint>();
  private readonly known = new Map<string, bigint>();
  private readonly gains: Map<FlowEdge, bigint>;
  private readonly without = new Map<string, Reach>();

  constructor(
    private readonly flow: Flow,
    factsOf: (edge: FlowEdge) => readonly string[],
  ) {
    this.gains = new Map(flow.edges.map((edge) => [edge, this.setOf(factsOf(edge))]));
    for (const start of flow.starts) this.known.set(start, 0n);
    const due = new Set(flow.starts);
    for (const state of due) {
      due.delete(state);
      for (const edge of flow.from(state)) {
        const arriving = (this.known.get(state) ?? 0n) | (this.gains.get(edge) ?? 0n);
        const before = this.known.get(edge.to);
        const common = (before ?? arriving) & arriving;
        if (common === before) continue;
        this.known.set(edge.to, common);
        due.add(edge.to);
      }
    }
  }

  /** True, too, of a state that no path reaches. */
  holds(state: string, fact: string): boolean {
    const known = this.known.get(state);
    return known === undefined || (known & (this.bits.get(fact) ?? 0n)) !== 0n;
  }

  /** The facts that hold at every one of `states`. */
  commonTo(states: readonly string[]): string[] {
    return [...this.bits.keys()].filter((fact) => states.every((state) => this.holds(state, fact)));
  }

  /** A shortest path to a state on which the fact does not come to hold. */
  pathWithout(state: string, fact: string): FlowEdge[] {
    const bit = this.bits.get(fact) ?? 0n;
    const reach =
      this.without.get(fact) ??
      this.flow.reach((edge) => ((this.gains.get(edge) ?? 0n) & bit) === 0n);
    this.without.set(fact, reach);
    return reach.pathTo(state);
  }

  private setOf(facts: readonly string[]): bigint {
    return facts.reduce((set, fact) => {
      const bit = this.bits.get(fact) ?? 1n << BigInt(this.bits.size);
      this.bits.set(fact, bit);
      return set | bit;
    }, 0n);
  }
}
