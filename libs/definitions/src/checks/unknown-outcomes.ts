// A write whose outcome is unknown goes to an operator, so a case for such a code is never taken.
import { exitsOf, type Task, tasksOf } from '@interlock/plan';
import { quoted } from '@interlock/text';
import type { Compilation } from '../compile/compilation';
import type { Flow } from '../flow/flow';

const UNKNOWN_OUTCOME =
  /^(HTTP_(408|5\d\d)|GRPC_(DEADLINE_EXCEEDED|INTERNAL|UNKNOWN)|TIMEOUT|CONNECTION_BROKEN|WORKER_LOST|REDIRECTED)$/;

/** With `reconcile`, a call that is denied again and again does fail, with its own code. */
function staysUnknown({ executor }: Task, { attachments }: Compilation): boolean {
  const tool = executor.kind === 'tool' ? attachments.tools.get(executor.tool) : undefined;
  return tool !== undefined && tool.effect !== 'read' && tool.reconcile === undefined;
}

export function checkUnknownOutcomes(flow: Flow, compilation: Compilation): void {
  for (const state of flow.graph.states) {
    const { id, name, failureCases = [] } = state;
    const place = compilation.places.get(name);
    // A stage that writes a query first has two states, and its model call may fail with any code.
    const tasks = id === name ? exitsOf(state).flatMap(tasksOf) : [];
    if (!place || tasks.length === 0 || !tasks.every((task) => staysUnknown(task, compilation)))
      continue;
    for (const { code } of failureCases.filter((each) => UNKNOWN_OUTCOME.test(each.code))) {
      const message = `after ${code} the write of ${quoted(name)} may have applied, so it goes to an operator and this case is never taken; remove it, or give the tool a "reconcile"`;
      const at = place.at('on_failure', 'cases', code).key;
      compilation.problems.warning(at, 'CASE_NEVER_TAKEN', message);
    }
  }
}
