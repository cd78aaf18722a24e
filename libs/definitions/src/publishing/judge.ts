import { type Control, controlOf } from '../controls/controls';
import { locationOf, type ProvedControl, Prover } from '../controls/prover';
import type { Violation } from '../controls/violation';
import { type Document, ofKind } from '../documents/document';
import type { Location } from '../problems';
import type { KnownSettings } from '../settings';
import type { RouteVersion } from './published';

/** One way in which a published version does not keep the controls of `owner`. */
export interface Breach {
  readonly owner: string;
  readonly message: string;
  readonly location: Location;
}

/** A start asks for today's `trustedGoal`, so a plan need not hold it. */
const isCheckedAtStart = ({ kind, part }: Violation): boolean =>
  kind === 'not_embedded' && part.startsWith('trusted_inputs ');

/** Whether only the proof has become stricter since, and not the control. */
function wasProved(
  { site, part }: Violation,
  control: Control | undefined,
  proved: readonly ProvedControl[],
): boolean {
  // Where today's proof finds no gate, it cannot say that the gate is strict enough.
  if (part === 'approval' && control && (control.roles || control.approvals > 1)) return false;
  return proved.some(({ tool, approval, after, trusted_inputs }) => {
    const trusted = trusted_inputs.map((field) => `trusted_inputs ${field}`);
    // Words can reach the trusted input of a child's tool by way of the call that starts the child.
    if (tool !== site.tool) return site.child !== undefined && trusted.includes(part);
    const earlier = after.flatMap((name) => [`after ${name}`, `after ${name} branch`]);
    return [...(approval ? ['approval'] : []), ...earlier, ...trusted].includes(part);
  });
}

/** Judges published versions by a set of controls that may be newer than they are. */
export class Judge {
  private readonly prover: Prover;
  private readonly controls: ReadonlyMap<string, Control>;

  /** Of two documents with one id, the later one counts. */
  constructor(documents: readonly Document[], { sameServices }: KnownSettings) {
    const byId = new Map(ofKind(documents, 'capability').map(({ id, content }) => [id, content]));
    this.prover = new Prover([...byId.values()], sameServices);
    this.controls = new Map(Array.from(byId, ([id, capability]) => [id, controlOf(capability)]));
  }

  breaches({ plan, sources, provedEarlier = [] }: RouteVersion): Breach[] {
    return this.prover
      .violations(plan)
      .filter((violation) => !isCheckedAtStart(violation))
      .filter(
        (violation) => !wasProved(violation, this.controls.get(violation.owner), provedEarlier),
      )
      .map((violation) => ({
        owner: violation.owner,
        message: violation.message,
        location: locationOf(violation, sources),
      }));
  }

  /** Whether its documents must be compiled again, to get today's format or controls. */
  isOutdated({ plan, provedEarlier }: RouteVersion): boolean {
    return provedEarlier !== undefined || this.prover.violations(plan).length > 0;
  }

  /** The fields that an agent may not put in a goal, by the plan's own controls or by these. */
  trustedGoal({ plan }: RouteVersion): string[] {
    const today = structuredClone(plan);
    this.prover.embed(today);
    return [...new Set([plan, today].flatMap(({ workflow }) => workflow.trustedGoal ?? []))];
  }
}
