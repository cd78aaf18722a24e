// Finds the human moves whose gate is the approval of the call that follows.
import {
  exitsOf,
  type FailureRoute,
  mayRunNoTask,
  type State,
  type Transition,
} from '@interlock/plan';
import { addressOfSite } from '../controls/address';
import { type DeclaredControl, needsValues } from '../controls/controls';
import { ownSitesOf } from '../flow/call-sites';
import { callStateOf } from '../flow/gated-calls';
import type { Compilation, StateGraph } from './compilation';

/** An answer is never an approval. */
const isQuestion = ({ question }: State): boolean => question !== undefined;

function controlsOn(state: State, call: Transition, compilation: Compilation): DeclaredControl[] {
  const { controls, attachments } = compilation;
  return ownSitesOf(state, call).flatMap((site) => {
    const address = addressOfSite(site, attachments.tools.get(site.tool), controls.services);
    return address ? controls.on(site.tool, address) : [];
  });
}

/**
 * A broken precondition fails the gate before anyone is asked, and is handled as the call's
 * failure.
 */
function inheritFailures(gate: State, call: State): void {
  if (gate.onFailure.kind !== 'unstated' || gate.failureCases) return;
  // Going back to the gate would only fail it again.
  const leaves = (route: FailureRoute | State['onFailure']): boolean =>
    route.kind !== 'goto' || route.target !== gate.id;
  if (leaves(call.onFailure)) gate.onFailure = { ...call.onFailure };
  gate.failureCases = call.failureCases?.map(({ code, route }) => ({
    code,
    route: leaves(route) ? { ...route } : { kind: 'fail' },
  }));
}

/**
 * `selfGated` holds the stages that have their own `gate`. An earlier gate cannot approve their
 * calls.
 */
export function linkStageGates(
  { states }: StateGraph,
  selfGated: ReadonlySet<string>,
  compilation: Compilation,
): void {
  const byId = new Map(states.map((state) => [state.id, state]));
  const repeats = states.some(({ transitions }) => mayRunNoTask(transitions[0]?.work));
  for (const gate of states) {
    const [approve] = gate.transitions;
    if (approve?.actor !== 'human' || isQuestion(gate) || selfGated.has(approve.target)) continue;
    const state = callStateOf(approve.target, byId);
    const call = state?.transitions[0];
    if (!state || !call?.work || call.pause) continue;
    const controls = controlsOn(state, call, compilation);
    if (!call.approval && !controls.some(({ approval }) => approval)) continue;
    approve.approvesTarget = true;
    const prerequisites = controls.flatMap(({ after }) => after);
    if (prerequisites.some((entry) => repeats || needsValues(entry))) inheritFailures(gate, state);
  }
}

export function linkHumanMoves({ states }: StateGraph, compilation: Compilation): void {
  const isDue = (state: State): boolean => {
    const calls = state.transitions.filter(
      ({ actor, approval, pause }) => actor === 'deterministic' && !approval && !pause,
    );
    return calls.some((call) =>
      controlsOn(state, call, compilation).some(({ approval }) => approval),
    );
  };
  const due = new Set(states.filter(isDue).map(({ id }) => id));
  for (const move of states.filter((state) => !isQuestion(state)).flatMap(exitsOf)) {
    const doesMore = move.work ?? move.approval ?? move.pause ?? move.set;
    if (move.actor === 'human' && !doesMore && due.has(move.target)) move.approvesTarget = true;
  }
}
