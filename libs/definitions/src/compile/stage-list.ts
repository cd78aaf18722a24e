import { quoted } from '@interlock/text';
import type { Stage } from '../documents/workflow';
import type { Place } from '../problems';
import type { Compilation, StateGraph, WrittenWorkflow } from './compilation';
import { linkStageGates } from './link-gates';
import { markPrefetches } from './prefetch-stage';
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
  return problems.errorCount === before;
}

/** Gives the list's `result` to its completed ending. */
function setResult(
  source: string,
  place: Place,
  graph: StateGraph,
  compilation: Compilation,
): void {
  const ending = graph.states.find(({ id }) => id === END)?.ending;
  if (!ending) {
    const message = '"result" is never given, since no stage leads to the end';
    return compilation.problems.error(place.key, 'MISPLACED_KEY', message);
  }
  ending.result = source;
  compilation.expressions.push({ source, place, scope: { state: END } });
}

/** Reports errors and returns undefined if the stages do not form a graph. */
export function compileStageList(
  workflow: WrittenWorkflow,
  compilation: Compilation,
): StateGraph | undefined {
  const { result, stages: written = [] } = workflow.content;
  const stages = markPrefetches(written, compilation);
  const place = workflow.place.at('stages');
  const distinct = checkIds(stages, place, compilation);
  const ids = new Set(stages.map(({ id }) => id));
  const targets = new Targets(ids, 'stage', compilation.problems);
  const states = stages.flatMap((stage, index) =>
    compileStage(stage, stages[index + 1]?.id ?? END, {
      ...compilation,
      name: stage.id,
      place: place.at(index),
      scope: { state: stage.id },
      target: (target, at) => targets.resolve(target, at, stage.id),
      isTarget: (name) => ids.has(name),
    }),
  );
  if (!distinct || !targets.sound) return undefined;

  const graph = { initial: states[0]?.id ?? END, states: [...states, ...targets.endings] };
  const selfGated = stages.filter((stage) =>
    [stage, ...(stage.parallel ?? [])].some(({ gate }) => gate),
  );
  linkStageGates(graph, new Set(selfGated.map(({ id }) => id)), compilation);
  if (result === undefined) addRespond(graph, compilation);
  else setResult(result, workflow.place.at('result'), graph, compilation);
  return graph;
}
