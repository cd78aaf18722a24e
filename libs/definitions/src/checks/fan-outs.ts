// A fan-out that a run can enter again after it failed must say what it then sends.
import type { State, Transition } from '@interlock/plan';
import { quoted } from '@interlock/text';
import type { Compilation } from '../compile/compilation';
import { ownSitesOf } from '../flow/call-sites';
import type { Edge } from '../flow/edges';
import type { Flow } from '../flow/flow';
import { secondRefusals } from '../flow/gated-calls';

const escalates = ({ onFailure, failureCases = [] }: State): boolean =>
  [onFailure, ...failureCases.map(({ route }) => route)].some(({ kind }) => kind === 'escalate');

interface Exits {
  /** The written ways on from a visit that left some work undone. */
  readonly failed: Edge[];
  /** The ways on when a failed visit waits for approval again, and does not get it. */
  readonly refused: Edge[];
}

function exitsAfterFailure(
  state: State,
  { work }: Transition,
  flow: Flow,
  refusals: Edge[],
): Exits {
  const own = [...flow.from(state.id), ...refusals.filter(({ from }) => from === state)];
  const goesOn = work?.kind === 'for_each' && work.onItemFailure === 'continue';
  const refused = own.filter(({ kind }) => kind === 'rejected' || kind === 'timeout');
  const failed = [
    ...[...own, ...flow.from(`${state.name}:branch`)].filter(({ kind }) => kind === 'failure'),
    ...own.filter(({ kind }) => goesOn && kind === 'taken'),
    ...(escalates(state) ? refused : []),
  ];
  return { failed, refused };
}

export function checkFanOuts(flow: Flow, { attachments, places, problems }: Compilation): void {
  const refusals = secondRefusals(flow);
  for (const state of flow.graph.states) {
    const [transition] = state.transitions;
    const [work, place] = [transition?.work, places.get(state.name)];
    if (!transition || transition.silent || !place) continue;
    if (work?.kind !== 'for_each' && work?.kind !== 'parallel') continue;
    const writes = ownSitesOf(state, transition).some(
      ({ tool, child }) => child !== undefined || attachments.tools.get(tool)?.effect !== 'read',
    );

    const { failed, refused } = exitsAfterFailure(state, transition, flow, refusals);
    // An operator's `resume` can also lead to a refusal. The default, `unfinished`, is safe then.
    const exits = work.again ? [...failed, ...refused] : failed;
    const returns =
      writes &&
      exits.length > 0 &&
      flow.leadsTo(
        exits.map(({ to }) => to),
        state.id,
      );
    const name = quoted(state.name);
    if (work.again && !returns) {
      const reason = writes
        ? `no path leads back to ${name} after it has failed`
        : 'reads and model calls are always made again';
      const message = `"again" has no effect, since ${reason}; remove it`;
      problems.error(place.at('again').key, 'MISPLACED_KEY', message);
    } else if (!work.again && returns) {
      const message = `a run can enter ${name} again after a part of it has failed; write "again: unfinished" to send only what has not succeeded, or "again: all" to send everything again`;
      problems.error(place, 'AGAIN_NOT_STATED', message);
    }
  }
}
