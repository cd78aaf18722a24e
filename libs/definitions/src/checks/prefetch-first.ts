import { type State, tasksOf, toolOf, type Workflow } from '@interlock/plan';
import { quoted } from '@interlock/text';
import type { Compilation } from '../compile/compilation';
import { callSitesOf } from '../flow/call-sites';
import { describePath } from '../flow/describe-path';
import type { Flow } from '../flow/flow';

/** In prefetch mode, no model is asked and nothing is written until a pack has been made. */
export function checkPrefetchFirst(workflow: Workflow, flow: Flow, compilation: Compilation): void {
  const { route, places, problems } = compilation;
  if (route?.content.retrieval?.mode !== 'prefetch') return;
  const unpacked = flow.reach(
    ({ kind, transition }) => kind !== 'taken' || transition?.work?.kind !== 'prefetch',
  );
  const writing = callSitesOf(workflow)
    .filter(({ child, tool }) => child !== undefined || toolOf(workflow, tool).effect !== 'read')
    .map(({ state }) => state);
  const writers = new Set(writing);
  const asks = ({ transitions }: State): boolean =>
    transitions.flatMap(tasksOf).some(({ executor }) => executor.kind === 'model');

  const early = workflow.states.find(
    (state) => unpacked.has(state.id) && (writers.has(state) || asks(state)),
  );
  if (!early) return;
  const path = describePath(unpacked.pathTo(early.id), early);
  const act = asks(early) ? 'ask the model' : 'write';
  const message = `route ${quoted(route.id)} is in prefetch mode, but ${quoted(early.name)} can ${act} before a prefetch stage has succeeded: ${path}`;
  problems.error(places.get(early.id) ?? route.place, 'PREFETCH_SKIPPED', message);
}
