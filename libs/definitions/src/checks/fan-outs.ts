// A fan-out or a child that a run can enter again after it failed must say what it then sends.
import {
  childCanWrite,
  exitsOf,
  isFanOut,
  joinedChildOf,
  type Plan,
  type State,
  type Transition,
} from '@interlock/plan';
import { quoted } from '@interlock/text';
import { type Compilation, placeOf } from '../compile/compilation';
import { ownSitesOf } from '../flow/call-sites';
import { type FlowEdge, followsFailure } from '../flow/edges';
import type { Flow } from '../flow/flow';
import { secondRefusals } from '../flow/gated-calls';

const offersRetry = ({ onFailure, failureCases = [] }: State): boolean =>
  [onFailure, ...failureCases.map(({ route }) => route)].some(
    ({ kind }) => kind === 'escalate' || kind === 'ask',
  );

interface Exits {
  /** The edges that leave the state after a visit that left some work undone. */
  readonly failed: FlowEdge[];
  /**
   * The edges that leave the state when a failed visit waits for approval again and is rejected,
   * times out or is interrupted.
   */
  readonly refused: FlowEdge[];
}

function exitsAfterFailure(
  state: State,
  transition: Transition,
  flow: Flow,
  refusals: FlowEdge[],
): Exits {
  const { work } = transition;
  const own = [...flow.from(state.id), ...refusals.filter(({ from }) => from === state)];
  const branch = transition.target.endsWith(':branch') ? flow.from(transition.target) : [];
  const goesOn = work?.kind === 'for_each' && work.onItemFailure === 'continue';
  const refused = own.filter(
    (edge) =>
      ['rejected', 'timeout', 'interrupt'].includes(edge.kind) &&
      (edge.transition ?? transition) === transition,
  );
  const failed = [
    ...[...own, ...branch].filter(followsFailure),
    ...own.filter(({ kind }) => goesOn && kind === 'taken'),
    ...(offersRetry(state) ? refused : []),
  ];
  return { failed, refused };
}

/** A transition that may have an `again`. */
interface Repeatable {
  readonly state: State;
  readonly transition: Transition;
  readonly writes: boolean;
}

const WORDS = {
  fanOut: {
    advice:
      'a part of it has failed; write "again: unfinished" to send only what has not succeeded, or "again: all" to send everything again',
    harmless: 'reads and model calls are always made again',
  },
  child: {
    advice:
      'its child has written and failed; write "again: unfinished" to resume that child, or "again: all" to start a new one, which makes every write again',
    harmless: 'a child that makes no write is always started anew',
  },
};

function checkAgain(steps: Repeatable[], flow: Flow, compilation: Compilation): void {
  const { problems } = compilation;
  const refusals = secondRefusals(flow);
  for (const { state, transition, writes } of steps) {
    const { work, name: move, step } = transition;
    const place = placeOf(compilation, state.name, move);
    if (!work || work.kind === 'prefetch' || !place) continue;
    const { failed, refused } = exitsAfterFailure(state, transition, flow, refusals);
    // An operator's `resume` can also lead to a refusal. The default, `unfinished`, is safe then.
    const starts = (work.again ? [...failed, ...refused] : failed).map(({ to }) => to);
    // A move that is offered after a failure is offered after its own, too.
    const isRecovery = !state.transitions.includes(transition);
    const returns = writes && (isRecovery || flow.leadsTo(starts, state.id));
    const name = quoted(step);
    const { advice, harmless } = isFanOut(work) ? WORDS.fanOut : WORDS.child;
    if (work.again && !returns) {
      const reason = writes ? `no path leads back to ${name} after it has failed` : harmless;
      const message = `"again" has no effect, since ${reason}; remove it`;
      problems.error(place.at('again').key, 'MISPLACED_KEY', message);
    } else if (!work.again && returns) {
      problems.error(place, 'AGAIN_NOT_STATED', `a run can enter ${name} again after ${advice}`);
    }
  }
}

export function checkFanOuts(flow: Flow, compilation: Compilation): void {
  const { tools } = compilation.attachments;
  const steps = flow.graph.states.flatMap((state) => {
    const [transition] = state.transitions;
    if (!transition || transition.silent || !isFanOut(transition.work)) return [];
    const writes = ownSitesOf(state, transition).some(
      ({ tool, child }) => child !== undefined || tools.get(tool)?.effect !== 'read',
    );
    return { state, transition, writes };
  });
  checkAgain(steps, flow, compilation);
}

/**
 * A joined child follows the same rules as a fan-out. Only the whole plan shows whether it can
 * write.
 */
export function checkJoinedChildren(plan: Plan, flow: Flow, compilation: Compilation): void {
  const steps = flow.graph.states.flatMap((state) =>
    exitsOf(state).flatMap((transition) => {
      const child = joinedChildOf(transition);
      return child ? { state, transition, writes: childCanWrite(plan, child.route) } : [];
    }),
  );
  checkAgain(steps, flow, compilation);
}
