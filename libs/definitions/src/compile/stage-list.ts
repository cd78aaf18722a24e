import { type State, tasksOf } from '@interlock/plan';
import { quoted } from '@interlock/text';
import type { Stage } from '../documents/workflow';
import { Flow } from '../flow/flow';
import type { Place } from '../problems';
import type { Compilation, Graph } from './compilation';
import { needsApproval } from './gates';
import { addRespond } from './respond';
import { compileStage } from './stage';
import { END, REJECT, Targets } from './targets';

/** Returns whether every stage, inside `parallel` too, has an id of its own. */
function checkIds(stages: Stage[], place: Place, { problems }: Compilation): boolean {
  const before = problems.errorCount;
  const seen = new Set<string>();
  const claim = (id: string, at: Place): void => {
    if (id === END || id === REJECT) {
      problems.error(
        at,
        'RESERVED_NAME',
        `${quoted(id)} is an ending, so no stage can have that id`,
      );
    } else if (seen.has(id)) {
      problems.error(at, 'DUPLICATE_STAGE', `another stage already has the id ${quoted(id)}`);
    }
    seen.add(id);
  };
  stages.forEach((stage, index) => {
    claim(stage.id, place.at(index, 'id'));
    stage.parallel?.forEach(({ id }, inner) => claim(id, place.at(index, 'parallel', inner, 'id')));
  });
  stages.forEach(({ on_failure: written }, index) => {
    if ((written !== 'fail' && written !== 'escalate') || !seen.has(written)) return;
    const message = `${quoted(written)} could mean the built-in handling or the stage; rename the stage`;
    problems.error(place.at(index, 'on_failure'), 'RESERVED_NAME', message);
  });
  return problems.errorCount === before;
}

/** A gate shows the request of the stage that its `approve` leads straight to, when that is due one. */
function linkGates(stages: Stage[], entries: Map<string, State>, compilation: Compilation): void {
  const { controlled } = compilation.attachments;
  const isDue = (stage: Stage): boolean => {
    const steps = [stage, ...(stage.parallel ?? [])];
    if (steps.some(({ gate }) => gate)) return false;
    return steps.some((step) => needsApproval(step) || controlled.has(step.tool ?? ''));
  };
  const due = new Set(stages.filter(isDue).map(({ id }) => id));
  for (const {
    transitions: [approve],
  } of entries.values()) {
    if (approve?.actor !== 'human' || !due.has(approve.target)) continue;
    // A stage that writes its query first has no request to show yet.
    const first = entries.get(approve.target)?.transitions[0];
    if (first?.work && !first.silent) approve.approvesTarget = true;
  }
}

const onlyAsksModels = ({ transitions }: State): boolean =>
  transitions.every(
    (transition) =>
      transition.actor === 'deterministic' &&
      !transition.approval &&
      transition.work?.kind !== 'prefetch' &&
      tasksOf(transition).every(({ executor }) => executor.kind === 'model'),
  );

function markModelTail(graph: Graph): void {
  const flow = new Flow(graph);
  const unfinished = flow.leadingTo((state) => !onlyAsksModels(state));
  // A run that is bound for a rejection must not complete because its last words failed.
  const completing = flow.leadingTo(({ id }) => id === END);
  const tail = graph.states.filter(({ id }) => completing.has(id) && !unfinished.has(id));
  const modelStages = new Set(
    tail.filter((state) => state.transitions[0]?.work).map(({ name }) => name),
  );
  for (const state of tail) {
    // A tool's verdict that matches no case must not pass as done.
    if (!state.switch || modelStages.has(state.name)) state.onlyModelsRemain = true;
  }
}

/** Gives nothing when the stages do not form a graph, which it has then reported. */
export function compileStageList(
  stages: Stage[],
  place: Place,
  compilation: Compilation,
): Graph | undefined {
  const distinct = checkIds(stages, place, compilation);
  const targets = new Targets(new Set(stages.map(({ id }) => id)), 'stage', compilation.problems);
  const states = stages.flatMap((stage, index) =>
    compileStage(stage, stages[index + 1]?.id ?? END, {
      ...compilation,
      name: stage.id,
      place: place.at(index),
      scope: { state: stage.id },
      target: (written, at) => targets.resolve(written, at, stage.id),
    }),
  );
  if (!distinct || !targets.sound) return undefined;

  const graph = { initial: states[0]?.id ?? END, states: [...states, ...targets.endings] };
  linkGates(stages, new Map(states.map((state) => [state.id, state])), compilation);
  addRespond(graph, compilation);
  markModelTail(graph);
  return graph;
}
