import { mayRunNoTask, type State, type Task, tasksOf, type Transition } from '@interlock/plan';
import { type FlowEdge, retarget } from '../flow/edges';
import { Flow } from '../flow/flow';
import type { Compilation, StateGraph } from './compilation';
import { systemMessage } from './system-messages';
import { END } from './targets';

export const RESPOND = 'respond';

const isAnswer = ({ executor, private: hidden }: Task): boolean =>
  executor.kind === 'model' && executor.role !== 'query_formulation' && !hidden;

/** A `for_each` may have no item, so it does not guarantee an answer. */
const answers = ({ kind, transition }: FlowEdge): boolean =>
  kind === 'taken' &&
  transition !== undefined &&
  !mayRunNoTask(transition.work) &&
  tasksOf(transition).some(isAnswer);

/** Sends the paths that may reach the end with no answer through one more synthesis stage. */
export function addRespond(
  graph: StateGraph,
  { attachments, places, problems }: Compilation,
): void {
  const flow = new Flow(graph);
  const unanswered = flow.reach((edge) => !answers(edge));
  const ends = flow.into(END).filter((edge) => unanswered.has(edge.from.id) && !answers(edge));
  const [first] = ends;
  if (!first) return;

  const taken = places.get(RESPOND);
  if (taken) {
    const message = `a run can end with no answer, so Interlock adds a stage "${RESPOND}"; give this one another id`;
    return problems.error(taken.at('id'), 'RESERVED_NAME', message);
  }
  const system = systemMessage('synthesis', attachments.prompt?.content);
  const task: Task = {
    name: RESPOND,
    executor: { kind: 'model', role: 'synthesis', system, input: [] },
  };
  const finish: Transition = { name: RESPOND, step: RESPOND, actor: 'deterministic', target: END };
  const respond: State = {
    id: RESPOND,
    name: RESPOND,
    transitions: [
      { ...finish, unlessAnswered: true, work: { kind: 'single', task } },
      { ...finish, silent: true },
    ],
    onFailure: { kind: 'fail' },
  };
  for (const edge of ends) retarget(edge, RESPOND);
  graph.states.splice(
    graph.states.findIndex(({ ending }) => ending),
    0,
    respond,
  );
  const place = places.get(first.from.id);
  if (place) places.set(RESPOND, place);
}
