// A write whose outcome is unknown goes to an operator, so a case for such a code is never taken.
import { exitsOf, tasksOf } from '@interlock/plan';
import { quoted } from '@interlock/text';
import type { Compilation } from '../compile/compilation';
import type { Flow } from '../flow/flow';
import { rulesOf } from './executor-rules';

const UNKNOWN_OUTCOME =
  /^(HTTP_(408|5\d\d)|GRPC_(DEADLINE_EXCEEDED|INTERNAL|UNKNOWN)|TIMEOUT|CONNECTION_BROKEN|WORKER_LOST|REDIRECTED)$/;

export function checkUnknownOutcomes(flow: Flow, compilation: Compilation): void {
  const { tools } = compilation.attachments;
  for (const state of flow.graph.states) {
    const { id, name, failureCases = [] } = state;
    const place = compilation.places.get(name);
    // A stage that writes a query first has two states, and its model call may fail with any code.
    const tasks = id === name ? exitsOf(state).flatMap(tasksOf) : [];
    const escalates = tasks.every(({ executor }) =>
      rulesOf(executor).escalatesUnknownOutcome(tools),
    );
    if (!place || tasks.length === 0 || !escalates) continue;
    for (const { code } of failureCases.filter((each) => UNKNOWN_OUTCOME.test(each.code))) {
      const message = `after ${code} the write of ${quoted(name)} may have applied, so it goes to an operator and this case is never taken; remove it, or give the tool a "reconcile"`;
      const at = place.at('on_failure', 'cases', code).key;
      compilation.problems.warning(at, 'CASE_NEVER_TAKEN', message);
    }
  }
}
