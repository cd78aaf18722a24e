// An `after` with no `require` needs a branch on the tool's output. This finds the paths that have
// none.
import {
  exitsOf,
  isFanOut,
  type State,
  type Task,
  tasksOf,
  type Transition,
} from '@interlock/plan';
import type { CallSite } from '../flow/call-sites';
import { type FlowEdge, followsFailure } from '../flow/edges';
import { PostDominators } from '../flow/post-dominators';
import { branchesOn, ELSEWHERE, readsOutput, type PrerequisiteOutput } from './branching';
import type { Prerequisite } from './controls';
import type { PriorCalls } from './prior-calls';

const CONTROLLED_CALL = ':call';

/** A call of the tool on whose output the path that ends with `edge` has not branched. */
export interface UncheckedCall {
  /** The step that made the call. */
  readonly step: string;
  /** Absent once no expression can read it. */
  readonly verdict: PrerequisiteOutput | undefined;
  readonly edge: FlowEdge;
  readonly before?: UncheckedCall;
}

/**
 * How a child leaves its calls of the tool: it `checked` their output itself, `returned` it in its
 * `result` for the parent to check, or `lost` it.
 */
type ChildCallStatus = 'checked' | 'returned' | 'lost';

interface Search {
  readonly postDominators: PostDominators;
  readonly byState: Map<string, Map<string | undefined, UncheckedCall>>;
}

export function pathOf(last: UncheckedCall): FlowEdge[] {
  const path: FlowEdge[] = [];
  for (let at: UncheckedCall | undefined = last; at; at = at.before) path.push(at.edge);
  return path.reverse();
}

const isCompleted = ({ ending }: State): boolean => ending?.status === 'completed';

const outputNamesOf = (transition: Transition): string[] =>
  (transition.work ?? transition.pause ?? transition.set) || transition.actor !== 'deterministic'
    ? [transition.step, ...tasksOf(transition).map(({ name }) => name)]
    : [];

/** One prerequisite in one workflow. */
export class UncheckedCalls {
  private readonly searches = new Map<readonly CallSite[], Search>();
  private report: ChildCallStatus | undefined;

  constructor(
    private readonly entry: Prerequisite,
    private readonly priorCalls: PriorCalls,
    private readonly inChild: (child: PriorCalls) => UncheckedCalls,
  ) {}

  /** `sites` are all the places from which the controlled tool is called. */
  at(site: CallSite, sites: readonly CallSite[]): UncheckedCall | undefined {
    const { flow } = this.priorCalls;
    const { postDominators, byState } = this.searchFor(sites);
    const { state, transition, task, purpose } = site;
    const edge = flow
      .from(state.id)
      .find((exit) => exit.kind === 'taken' && exit.transition === transition);
    // A compensation is built as its task finishes, before anything can branch.
    const [own] = edge && task && purpose === 'compensate' ? this.callsBy(task, edge) : [];
    return (
      own ??
      this.callOfDeadline() ??
      [...(byState.get(state.id)?.values() ?? [])].find(
        ({ verdict }) => !edge || !verdict || !branchesOn(edge, verdict, flow, postDominators),
      )
    );
  }

  /** A deadline can make its call between any branch and the controlled call. */
  private callOfDeadline(): UncheckedCall | undefined {
    const { priorCalls, entry } = this;
    return priorCalls
      .statesCalling(entry.tool)
      .flatMap(({ id, deadline }) => (deadline ? priorCalls.flow.from(id) : []))
      .flatMap((edge) => this.callsOn(edge))[0];
  }

  private searchFor(sites: readonly CallSite[]): Search {
    const known = this.searches.get(sites);
    if (known) return known;
    const calling = new Set(sites.map(({ state, transition }) => transition ?? state));
    const search = this.search(({ transition }, to) =>
      (transition && calling.has(transition)) || calling.has(to) ? CONTROLLED_CALL : undefined,
    );
    this.searches.set(sites, search);
    return search;
  }

  /**
   * When a child completes, its parent may go on to the controlled call. So each completed ending
   * counts as that call.
   */
  private toParent(): ChildCallStatus {
    if (this.callOfDeadline()) return 'lost';
    const endings = this.priorCalls.workflow.states.filter(isCompleted);
    const atEndings = (outcomeOf: (ending: State) => string): [State, UncheckedCall][] => {
      const { byState } = this.search((_, to) => (isCompleted(to) ? outcomeOf(to) : undefined));
      return endings.flatMap((state) =>
        Array.from(byState.get(state.id)?.values() ?? [], (call): [State, UncheckedCall] => [
          state,
          call,
        ]),
      );
    };
    if (atEndings(() => CONTROLLED_CALL).length === 0) return 'checked';
    const isReturned = atEndings(({ ending }) => `:result ${ending?.result}`).every(
      ([{ ending }, { verdict }]) => verdict && readsOutput(ending?.result, verdict),
    );
    return isReturned ? 'returned' : 'lost';
  }

  private callsBy(task: Task, edge: FlowEdge): UncheckedCall[] {
    const { tool } = this.entry;
    const step = task.name;
    const verdict = { output: step, isChild: task.executor.kind === 'child' };
    if (this.priorCalls.isCallOf(tool, task)) return [{ step, verdict, edge }];
    const joined = this.priorCalls.joinedBy(task);
    if (!joined?.sourcesOf(tool).length) return [];
    const child = this.inChild(joined);
    child.report ??= child.toParent();
    if (child.report === 'checked') return [];
    return [{ step, verdict: child.report === 'returned' ? verdict : undefined, edge }];
  }

  /**
   * A fan-out, a child or a poll can fail after its call of the tool has succeeded, and then has no
   * output. A poll can also time out or be interrupted.
   */
  private callsOn(edge: FlowEdge): UncheckedCall[] {
    const { kind, from, transition } = edge;
    const { tool } = this.entry;
    const cutShort = kind !== 'taken' && transition?.pause ? [transition] : [];
    const halfDone = (followsFailure(edge) ? exitsOf(from) : cutShort).flatMap((failed) =>
      tasksOf(failed).filter(
        (task) =>
          ((isFanOut(failed.work) || failed.pause) && this.priorCalls.isCallOf(tool, task)) ||
          this.priorCalls.joinedBy(task)?.sourcesOf(tool).length,
      ),
    );
    const done = kind === 'taken' && transition ? tasksOf(transition) : [];
    return [
      ...halfDone.map(({ name }) => ({ step: name, verdict: undefined, edge })),
      ...done.flatMap((task) => this.callsBy(task, edge)),
    ];
  }

  private search(wanted: (edge: FlowEdge, to: State) => string | undefined): Search {
    const { entry, priorCalls } = this;
    const { flow } = priorCalls;
    const callsAfresh = (edge: FlowEdge): boolean =>
      priorCalls.callsOn(edge, 'sure').includes(entry.tool);
    const postDominators = new PostDominators(flow, (edge) => {
      const to = flow.states.get(edge.to);
      return (to && wanted(edge, to)) ?? (to?.ending || callsAfresh(edge) ? ELSEWHERE : undefined);
    });
    // Before an interrupt leaves a gate, the gate's move and any steps with no call may have run.
    const withoutCall = flow.graph.states
      .flatMap(exitsOf)
      .flatMap((exit) => (exit.work ? [] : outputNamesOf(exit)));
    const writtenOn = ({ kind, transition }: FlowEdge): string[] => {
      if (kind === 'interrupt') return withoutCall;
      return kind === 'taken' && transition ? outputNamesOf(transition) : [];
    };
    const byState: Search['byState'] = new Map();
    const due = priorCalls
      .statesCalling(entry.tool)
      .flatMap(({ id }) => flow.from(id))
      .flatMap((edge) => this.callsOn(edge));
    for (const call of due) {
      const known = byState.get(call.edge.to) ?? new Map<string | undefined, UncheckedCall>();
      const { step, verdict } = call;
      if (known.has(verdict?.output)) continue;
      byState.set(call.edge.to, known.set(verdict?.output, call));
      for (const edge of flow.from(call.edge.to)) {
        // With `match`, a later call may be about something else, and then this one still counts.
        if (entry.match.length === 0 && callsAfresh(edge)) continue;
        if (verdict && branchesOn(edge, verdict, flow, postDominators)) continue;
        const isReplaced = verdict && writtenOn(edge).includes(verdict.output);
        due.push({ step, verdict: isReplaced ? undefined : verdict, edge, before: call });
      }
    }
    return { postDominators, byState };
  }
}
