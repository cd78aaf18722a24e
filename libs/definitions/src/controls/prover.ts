import type { Plan, Workflow } from '@interlock/plan';
import { spotOf } from '../compile/compilation';
import type { CapabilityDocument } from '../documents/tools';
import type { Location, Problems } from '../problems';
import { Controls } from './controls';
import { Proof } from './proof';

/** Where each state, transition and task of a plan was written, by `<route>/<spot>`. */
export type Sources = ReadonlyMap<string, Location>;

export interface ProvedControl {
  readonly tool: string;
  readonly approval: boolean;
  readonly after: string[];
  readonly trusted_inputs: string[];
}

/** Proves plans against the controls of a set of capabilities. */
export class Prover {
  private readonly controls: Controls;
  private readonly proofs = new Map<Workflow, Proof>();

  constructor(capabilities: readonly CapabilityDocument[]) {
    this.controls = new Controls(capabilities);
  }

  /** Reports each violation in the plan's route and its descendants, and says what was proved. */
  prove(plan: Plan, sources: Sources, problems: Problems): ProvedControl[] {
    if (this.controls.isEmpty) return [];
    const proved = new Map<string, ProvedControl>();
    for (const workflow of [plan.workflow, ...plan.children]) {
      const proof = this.proofOf(workflow, plan);
      for (const { site, message } of proof.violations) {
        const { state, transition, task } = site;
        const spots = [
          spotOf(state.id, transition?.name, task?.name),
          spotOf(state.id, transition?.name),
          state.id,
        ];
        const [location = { file: workflow.route, line: 1, column: 1 }] = spots.flatMap(
          (spot) => sources.get(`${workflow.route}/${spot}`) ?? [],
        );
        problems.error(location, 'CONTROL_VIOLATED', message);
      }
      for (const [tool, controls] of proof.proved) {
        if (controls.length === 0) continue;
        proved.set(tool, {
          tool,
          approval: controls.some(({ approval }) => approval),
          after: [...new Set(controls.flatMap(({ after }) => after))],
          trusted_inputs: [...new Set(controls.flatMap(({ trusted }) => trusted))],
        });
      }
    }
    return [...proved.values()];
  }

  private proofOf(workflow: Workflow, plan: Plan): Proof {
    const proof =
      this.proofs.get(workflow) ??
      new Proof(workflow, plan, this.controls, (child) => this.proofOf(child, plan));
    this.proofs.set(workflow, proof);
    return proof;
  }
}
