// What a plan must carry so that a run can check the rest of a control on its real values.
import { type Control, type Precondition, toolOf, type Workflow } from '@interlock/plan';
import type { CallSite } from '../flow/call-sites';

/** The tool, or for a child its executor. */
export function controlsHolderOf(
  { tool, child, task }: CallSite,
  workflow: Workflow,
): { controls?: Control[] } {
  return child !== undefined && task?.executor.kind === 'child'
    ? task.executor
    : toolOf(workflow, tool);
}

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

function partsLacking(
  { tool, match, require, withinMs }: Precondition,
  held?: Precondition,
): string[] {
  const parts = match.filter((name) => !held?.match.includes(name)).map((name) => `match ${name}`);
  if (require !== undefined && require !== held?.require) parts.push(`require ${require}`);
  if (withinMs !== undefined && withinMs < (held?.withinMs ?? Infinity))
    parts.push(`within ${withinMs}`);
  if (!held && parts.length === 0) return [`after ${tool}`];
  return parts.map((part) => `after ${tool} ${part}`);
}

/** The parts of the preconditions in `needed` that the embedded controls do not check. */
export function missingParts(needed: Control, embedded: readonly Control[] = []): string[] {
  const held = embedded
    .filter(({ aliases }) => isSame(aliases, needed.aliases))
    .flatMap(({ after }) => after);
  return needed.after.flatMap((precondition) => {
    const counts = ({ route, tool, aliases }: Precondition['sources'][number]): boolean =>
      precondition.sources.some(
        (own) => own.route === route && own.tool === tool && isSame(own.aliases, aliases),
      );
    return held
      .filter(({ tool, sources }) => tool === precondition.tool && sources.every(counts))
      .map((candidate) => partsLacking(precondition, candidate))
      .reduce(
        (fewest, parts) => (parts.length < fewest.length ? parts : fewest),
        partsLacking(precondition),
      );
  });
}
