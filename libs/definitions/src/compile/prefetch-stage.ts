import type { Stage } from '../documents/workflow';
import type { Compilation } from './compilation';
import { needsApproval } from './gates';
import { stepKindOf } from './step-kinds';

const hasNoWork = (stage: Stage): boolean =>
  !(stage.type ?? stage.tool ?? stage.parallel ?? stepKindOf(stage)) &&
  (stage.llm_role ?? 'none') === 'none';

const isNamedPrefetch = (stage: Stage): boolean =>
  stage.type === 'prefetch' || (stage.id === 'prefetch' && hasNoWork(stage));

/** With no route, the retrieval mode is not known. A stage shows it by being used as a prefetch. */
const isUsedAsPrefetch = (stage: Stage, stages: readonly Stage[]): boolean =>
  stage.allow_empty !== undefined || JSON.stringify(stages).includes(`outputs.${stage.id}.chunks`);

/**
 * Gives each prefetch stage its `type`. If a list in prefetch mode names none, it is the first stage
 * with no work. A stage that only branches comes last, because it has a purpose of its own.
 */
export function markPrefetches(stages: readonly Stage[], { route }: Compilation): Stage[] {
  const named = stages.filter(isNamedPrefetch);
  const idle = stages
    .filter((stage) => hasNoWork(stage) && !needsApproval(stage))
    .filter((stage) =>
      route ? route.content.retrieval?.mode === 'prefetch' : isUsedAsPrefetch(stage, stages),
    );
  const prefetches = new Set(
    named.length > 0 ? named : [idle.find(({ branch }) => !branch) ?? idle[0]],
  );
  return stages.map((stage) => (prefetches.has(stage) ? { ...stage, type: 'prefetch' } : stage));
}
