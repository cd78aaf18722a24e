import { exitsOf, type State, tasksOf } from '@interlock/plan';
import { quoted } from '@interlock/text';
import type { WrittenDeadline } from '../documents/workflow';
import type { Place } from '../problems';
import { deterministic } from './branch';
import { type Compilation, expression, type StateGraph, type StepContext } from './compilation';
import { compileTask, toolExecutor } from './executors';
import { END, REJECT } from './targets';
import { compileTime } from './wait-endings';

/** A deadline's time is fixed before any step has run. */
const AT_START = ['goal', 'now', 'run'];

/** The names of a graph's states, steps and outputs. */
function namesIn({ states }: StateGraph): string[] {
  const steps = states
    .flatMap(exitsOf)
    .flatMap((exit) => [
      exit.step,
      exit.approval?.form?.output,
      ...tasksOf(exit).map(({ name }) => name),
    ]);
  return [END, REJECT, ...states.map(({ name }) => name), ...steps].flatMap((name) => name ?? []);
}

function compileDeadline(written: WrittenDeadline, at: Place, compilation: Compilation): State {
  const { unless, do: call } = written;
  const { id, tool, input } = call;
  const place = at.at('do');
  const context: StepContext = {
    ...compilation,
    name: id,
    place,
    scope: { state: id },
    target: (target) => target,
    isTarget: () => false,
  };
  const guarded = { ...context, scope: { state: id, guard: unless } };
  const places = { tool: place.at('tool'), join: place };
  const executor = toolExecutor({ id: tool, places, input, join: undefined }, guarded);
  if (executor.kind === 'child') {
    const message = `${quoted(tool)} starts a route, but a deadline can call only a domain tool`;
    compilation.problems.error(places.tool, 'INVALID_VALUE', message);
  }
  const work = { kind: 'single', task: compileTask(call, executor, guarded) } as const;
  const atStart = { ...context, scope: { state: id, variables: AT_START } };
  const hidden = call.private || undefined;
  compilation.places.set(id, place);
  return {
    id,
    name: id,
    goal: call.description,
    deadline: {
      at: compileTime(written.at, at.at('at'), atStart),
      unless: unless && expression(context, unless, at.at('unless'), ['boolean']),
    },
    transitions: [{ ...deterministic(id, id), work, private: hidden }],
    onFailure: { kind: 'escalate' },
    private: hidden,
  };
}

/** Adds a state for each deadline. Its transition leads back to it, and nothing else does. */
export function addDeadlines(
  graph: StateGraph,
  deadlines: readonly WrittenDeadline[],
  place: Place,
  compilation: Compilation,
): void {
  const taken = new Set(namesIn(graph));
  deadlines.forEach((written, index) => {
    const { id } = written.do;
    if (taken.has(id)) {
      const message = `a step or an ending already has the name ${quoted(id)}; give this deadline another id`;
      return compilation.problems.error(place.at(index, 'do', 'id'), 'DUPLICATE_STAGE', message);
    }
    taken.add(id);
    graph.states.push(compileDeadline(written, place.at(index), compilation));
  });
}
