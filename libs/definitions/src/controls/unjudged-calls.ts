// A bare `after` wants a branch on the tool's output. This finds the paths that have none.
import {
  exitsOf,
  isFanOut,
  type State,
  type Task,
  tasksOf,
  type Transition,
} from '@interlock/plan';
import type { CallSite } from '../flow/call-sites';
import { type Edge, followsFailure } from '../flow/edges';
import { Partings } from '../flow/partings';
import { branchesOn, ELSEWHERE, readsVerdict, type Verdict } from './branching';
import type { Prerequisite } from './controls';
import type { Evidence } from './evidence';

const CONTROLLED_CALL = ':call';

/** A call of the tool on whose output the path that ends with `edge` has not branched. */
export interface Unjudged {
  /** The step that made the call. */
  readonly step: string;
  /** Absent once no expression can read it. */
  readonly verdict: Verdict | undefined;
  readonly edge: Edge;
  readonly before?: Unjudged;
}

/** What a parent has of a child's calls: nothing to judge, a `result` to judge, or no way to. */
type Report = 'judged' | 'returned' | 'lost';

interface Search {
  readonly partings: Partings;
  readonly byState: Map<string, Map<string | undefined, Unjudged>>;
}

export function pathOf(last: Unjudged): Edge[] {
  const path: Edge[] = [];
  for (let at: Unjudged | undefined = last; at; at = at.before) path.push(at.edge);
  return path.reverse();
}

const isCompleted = ({ ending }: State): boolean => ending?.status === 'completed';

const outputNamesOf = (transition: Transition): string[] =>
  transition.work || transition.actor !== 'deterministic'
    ? [transition.step, ...tasksOf(transition).map(({ name }) => name)]
    : [];

/** One prerequisite in one workflow. */
export class UnjudgedCalls {
  private readonly searches = new Map<readonly CallSite[], Search>();
  private report: Report | undefined;

  constructor(
    private readonly entry: Prerequisite,
    private readonly evidence: Evidence,
    private readonly inChild: (child: Evidence) => UnjudgedCalls,
  ) {}

  /** `sites` are all the places from which the controlled tool is called. */
  at(site: CallSite, sites: readonly CallSite[]): Unjudged | undefined {
    const { flow } = this.evidence;
    const { partings, byState } = this.searchFor(sites);
    const { state, transition, task, purpose } = site;
    const edge = flow
      .from(state.id)
      .find((exit) => exit.kind === 'taken' && exit.transition === transition);
    // A compensation is built as its task finishes, before anything can branch.
    const [own] = edge && task && purpose === 'compensate' ? this.callsBy(task, edge) : [];
    return (
      own ??
      [...(byState.get(state.id)?.values() ?? [])].find(
        ({ verdict }) => !edge || !verdict || !branchesOn(edge, verdict, flow, partings),
      )
    );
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

  /** For a child, to complete is to let its parent go on to the controlled call. */
  private toParent(): Report {
    const endings = this.evidence.workflow.states.filter(isCompleted);
    const atEndings = (outcomeOf: (ending: State) => string): [State, Unjudged][] => {
      const { byState } = this.search((_, to) => (isCompleted(to) ? outcomeOf(to) : undefined));
      return endings.flatMap((state) =>
        Array.from(byState.get(state.id)?.values() ?? [], (call): [State, Unjudged] => [
          state,
          call,
        ]),
      );
    };
    if (atEndings(() => CONTROLLED_CALL).length === 0) return 'judged';
    const isReturned = atEndings(({ ending }) => `:result ${ending?.result}`).every(
      ([{ ending }, { verdict }]) => verdict && readsVerdict(ending?.result, verdict),
    );
    return isReturned ? 'returned' : 'lost';
  }

  private callsBy(task: Task, edge: Edge): Unjudged[] {
    const { tool } = this.entry;
    const step = task.name;
    const verdict = { output: step, isChild: task.executor.kind === 'child' };
    if (this.evidence.isCallOf(tool, task)) return [{ step, verdict, edge }];
    const joined = this.evidence.joinedBy(task);
    if (!joined?.sourcesOf(tool).length) return [];
    const child = this.inChild(joined);
    child.report ??= child.toParent();
    if (child.report === 'judged') return [];
    return [{ step, verdict: child.report === 'returned' ? verdict : undefined, edge }];
  }

  /** A fan-out or a child can fail after its call of the tool has succeeded, and then has no output. */
  private callsOn(edge: Edge): Unjudged[] {
    const { kind, from, transition } = edge;
    const { tool } = this.entry;
    const halfDone = (followsFailure(edge) ? exitsOf(from) : []).flatMap((failed) =>
      tasksOf(failed).filter(
        (task) =>
          (isFanOut(failed.work) && this.evidence.isCallOf(tool, task)) ||
          this.evidence.joinedBy(task)?.sourcesOf(tool).length,
      ),
    );
    const done = kind === 'taken' && transition ? tasksOf(transition) : [];
    return [
      ...halfDone.map(({ name }) => ({ step: name, verdict: undefined, edge })),
      ...done.flatMap((task) => this.callsBy(task, edge)),
    ];
  }

  private search(wanted: (edge: Edge, to: State) => string | undefined): Search {
    const { entry, evidence } = this;
    const { flow } = evidence;
    const callsAfresh = (edge: Edge): boolean =>
      evidence.callsOn(edge, 'sure').includes(entry.tool);
    const partings = new Partings(flow, (edge) => {
      const to = flow.states.get(edge.to);
      return (to && wanted(edge, to)) ?? (to?.ending || callsAfresh(edge) ? ELSEWHERE : undefined);
    });
    const byState: Search['byState'] = new Map();
    const due = evidence
      .statesCalling(entry.tool)
      .flatMap(({ id }) => flow.from(id))
      .flatMap((edge) => this.callsOn(edge));
    for (const call of due) {
      const known = byState.get(call.edge.to) ?? new Map<string | undefined, Unjudged>();
      const { step, verdict } = call;
      if (known.has(verdict?.output)) continue;
      byState.set(call.edge.to, known.set(verdict?.output, call));
      for (const edge of flow.from(call.edge.to)) {
        // With `match`, a later call may be about something else, and then this one still counts.
        if (entry.match.length === 0 && callsAfresh(edge)) continue;
        if (verdict && branchesOn(edge, verdict, flow, partings)) continue;
        const written =
          edge.kind === 'taken' && edge.transition ? outputNamesOf(edge.transition) : [];
        const isReplaced = verdict && written.includes(verdict.output);
        due.push({ step, verdict: isReplaced ? undefined : verdict, edge, before: call });
      }
    }
    return { partings, byState };
  }
}
