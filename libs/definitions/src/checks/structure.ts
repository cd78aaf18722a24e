// Finds unreachable states, dead ends and endless loops.
import type { State } from '@interlock/plan';
import { quoted } from '@interlock/text';
import { type Compilation, placeKey } from '../compile/compilation';
import type { Flow } from '../flow/flow';
import type { Place } from '../problems';

const waits = ({ transitions }: State): boolean =>
  transitions.some(
    ({ actor, approval, pause }) => actor !== 'deterministic' || (approval ?? pause),
  );

/** Some loop among states that lead only to one another. */
function loopFrom(start: State, flow: Flow): State[] {
  const walked = new Map<string, State>();
  let edge = flow.from(start.id)[0];
  for (; edge && !walked.has(edge.from.id); edge = flow.from(edge.to)[0]) {
    walked.set(edge.from.id, edge.from);
  }
  const states = [...walked.values()];
  return edge ? states.slice(states.indexOf(edge.from)) : [];
}

function checkLoops(flow: Flow, reached: State[], { places, problems }: Compilation): void {
  const stops = (state: State): boolean => state.transitions.length === 0;
  const waiting = flow.leadingTo((state) => stops(state) || waits(state));
  const spinning = reached.filter(({ id }) => !waiting.has(id));
  const ending = flow.leadingTo(stops);
  const endless = spinning[0] ?? reached.find(({ id }) => !ending.has(id));
  if (!endless) return;

  const loop = loopFrom(endless, flow);
  const names = [...new Set(loop.map(({ name }) => name))];
  const path = [...names, names[0]].join(' -> ');
  const place = places.get(loop[0]?.id ?? '');
  if (!place) return;
  if (spinning.length > 0) {
    problems.error(place, 'ENDLESS_LOOP', `this loop needs no decision and has no exit: ${path}`);
  } else problems.warning(place, 'NO_ENDING', `no ending can be reached from this loop: ${path}`);
}

/** A deterministic transition with no guard is always taken, so it hides the rest. */
function checkHiddenTransitions(state: State, { places, problems }: Compilation): void {
  const { id, transitions } = state;
  const always = transitions.findIndex(({ actor, guard }) => actor === 'deterministic' && !guard);
  const taken = transitions[always];
  if (!taken) return;
  transitions.forEach(({ name, actor }, index) => {
    const place = places.get(placeKey(id, name));
    if (!place || (actor === 'deterministic' && index <= always)) return;
    const message = `${quoted(name)} is never taken, because ${quoted(taken.name)} is deterministic and has no guard`;
    problems.warning(place, 'UNREACHABLE_TRANSITION', message);
  });
}

export function checkStructure(flow: Flow, compilation: Compilation): void {
  const { places, problems } = compilation;
  const reach = flow.reach();
  const written = flow.graph.states.flatMap((state): [State, Place][] => {
    const place = places.get(state.id);
    return place && state.id === state.name ? [[state, place]] : [];
  });
  for (const [state, place] of written) {
    const name = quoted(state.name);
    if (!reach.has(state.id))
      problems.error(place, 'UNREACHABLE_STATE', `no path leads to ${name}`);
    if (!state.ending && state.transitions.length === 0) {
      problems.error(
        place,
        'DEAD_END',
        `${name} has no transitions; give it one, or "terminal: true"`,
      );
    }
    checkHiddenTransitions(state, compilation);
  }
  checkLoops(
    flow,
    flow.graph.states.filter(({ id, deadline }) => reach.has(id) && !deadline),
    compilation,
  );
}
