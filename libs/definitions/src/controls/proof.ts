import {
  childWorkflow,
  type Plan,
  type Task,
  tasksOf,
  toolOf,
  type Workflow,
} from '@interlock/plan';
import { quoted } from '@interlock/text';
import { type CallSite, callSitesOf } from '../flow/call-sites';
import { Certainties } from '../flow/certainties';
import { describePath } from '../flow/describe-path';
import type { Edge } from '../flow/edges';
import { Flow, type Reach } from '../flow/flow';
import { type Address, childAddress, endpointAddress } from './address';
import type { Control, Controls } from './controls';
import { Origins } from './origins';

export interface Violation {
  readonly site: CallSite;
  readonly message: string;
}

/** A goal field that reaches a trusted input unapproved, so a parent must keep words out of it. */
interface Exposure {
  readonly goal: string;
  /** The input, and the way to it, as the end of a message. */
  readonly target: string;
  readonly path: () => string;
}

const PURPOSES = { task: '', compensate: ' to compensate', notify: ' to notify' };

const isApprove = ({ kind, transition }: Edge): boolean =>
  kind === 'taken' && transition?.actor === 'human' && transition.name === 'approve';

/** Whether people approve the very request that this site sends. */
const isBound = ({ purpose, transition }: CallSite): boolean =>
  purpose === 'task' && transition?.approval !== undefined;

/**
 * One workflow's controls, proved over every edge whatever its guard. A child can also be started
 * directly, so it must hold by itself; what it is sure to have called counts for its parent.
 */
export class Proof {
  readonly violations: Violation[] = [];
  /** The controls that bear on each tool that the workflow can call. */
  readonly proved = new Map<string, Control[]>();
  private readonly exposures = new Map<string, Exposure>();
  private readonly origins: Origins;
  private readonly flow: Flow;
  private readonly reach: Reach;
  private readonly called: Certainties;
  private sureCalls: string[] | undefined;

  constructor(
    private readonly workflow: Workflow,
    private readonly plan: Plan,
    private readonly controls: Controls,
    private readonly proofOf: (child: Workflow) => Proof,
  ) {
    this.origins = new Origins(workflow, plan, (child) => proofOf(child).origins);
    this.flow = new Flow(workflow);
    this.reach = this.flow.reach();
    // A `for_each` may have no item, and then calls nothing.
    this.called = new Certainties(this.flow, ({ kind, transition }) =>
      kind === 'taken' && transition && transition.work?.kind !== 'for_each'
        ? tasksOf(transition).flatMap((task) => this.callsOf(task))
        : [],
    );
    for (const site of callSitesOf(workflow)) if (this.reach.has(site.state.id)) this.prove(site);
  }

  private addressOf(tool: string, child?: string): Address {
    return child === undefined
      ? endpointAddress(toolOf(this.workflow, tool).endpoint)
      : childAddress(child);
  }

  private childProof(route: string): Proof {
    return this.proofOf(childWorkflow(this.plan, route));
  }

  /** The capabilities that have surely succeeded once a task has. */
  private callsOf({ executor }: Task): string[] {
    if (executor.kind === 'tool')
      return this.controls.namesOf(executor.tool, this.addressOf(executor.tool));
    if (executor.kind !== 'child' || !executor.join) return [];
    const names = this.controls.namesOf(executor.tool, childAddress(executor.route));
    return [...names, ...this.childProof(executor.route).callsOnCompletion()];
  }

  private callsOnCompletion(): string[] {
    const completing = this.workflow.states.filter(
      ({ ending, onlyModelsRemain }) => onlyModelsRemain || ending?.status === 'completed',
    );
    return (this.sureCalls ??= this.called.commonTo(completing.map(({ id }) => id)));
  }

  private prove(site: CallSite): void {
    const controls =
      this.proved.get(site.tool) ??
      this.controls.on(site.tool, this.addressOf(site.tool, site.child));
    this.proved.set(site.tool, controls);
    const purpose = site.reconciles ? ' to reconcile' : PURPOSES[site.purpose];
    const call = `${quoted(site.tool)} can be called${purpose}`;

    for (const { owner, approval, after, trusted } of controls) {
      const rule =
        owner === site.tool ? '' : ` (a control of ${quoted(owner)}, on the same endpoint)`;
      const unapproved = approval && this.unapprovedPath(site);
      if (unapproved)
        this.violate(site, `${call} without an approval${rule}`, this.describe(site, unapproved));
      for (const tool of after.filter((tool) => !this.comesAfter(site, tool))) {
        const path = this.describe(site, this.called.pathWithout(site.state.id, tool));
        this.violate(site, `${call} before ${quoted(tool)} has succeeded${rule}`, path);
      }
      for (const field of isBound(site) ? [] : trusted) {
        const target = `the trusted input ${quoted(field)} of ${quoted(site.tool)}${rule}`;
        this.keepWordsOut(site, { goal: field, target, path: () => '' });
      }
    }
    if (site.child === undefined) return;
    for (const exposure of this.childProof(site.child).exposures.values()) {
      this.keepWordsOut(site, {
        ...exposure,
        path: () => ` -> route ${site.child}: ${exposure.path()}`,
      });
    }
  }

  /** A shortest path on which no person approves this call, if there is one. */
  private unapprovedPath(site: CallSite): Edge[] | undefined {
    const { state, transition, purpose, reconciles } = site;
    const isOwnCall = purpose === 'task' && !reconciles;
    if (isOwnCall && (isBound(site) || transition?.actor === 'human')) return undefined;
    if (!isOwnCall || transition?.actor === 'agent' || state.id === this.workflow.initial) {
      return this.reach.pathTo(state.id);
    }
    // An `approve` counts for the call that it leads straight to, and for no later one.
    return this.flow
      .into(state.id)
      .filter((edge) => this.reach.has(edge.from.id) && !isApprove(edge))
      .map((edge) => [...this.reach.pathTo(edge.from.id), edge])
      .sort((a, b) => a.length - b.length)[0];
  }

  /** A compensation follows its own task, though not the other tasks of a fan-out. */
  private comesAfter({ state, task, purpose }: CallSite, tool: string): boolean {
    if (this.called.holds(state.id, tool)) return true;
    return purpose === 'compensate' && task !== undefined && this.callsOf(task).includes(tool);
  }

  private keepWordsOut(site: CallSite, { goal: field, target, path: onward }: Exposure): void {
    const { words, goal } = this.origins.ofField(site, field);
    const path = (): string => this.describe(site, this.reach.pathTo(site.state.id)) + onward();
    if (words)
      this.violate(site, `${words} can reach ${target} with no approval of that request`, path());
    for (const name of goal) {
      const key = `${name} ${target}`;
      if (!this.exposures.has(key)) this.exposures.set(key, { goal: name, target, path });
    }
  }

  private describe({ state, transition }: CallSite, path: Edge[]): string {
    const move = transition && transition.name !== state.name ? ` [${transition.name}]` : '';
    return describePath(path, state) + move;
  }

  private violate(site: CallSite, what: string, path: string): void {
    this.violations.push({
      site,
      message: `in route ${quoted(this.workflow.route)}, ${what}: ${path}`,
    });
  }
}
