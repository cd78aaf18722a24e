import type { TakenExit } from '@interlock/interpreter';
import { exitsOf, type State, stateOf, type WaitOptions, type Workflow } from '@interlock/plan';

export interface Coverage {
  readonly route: string;
  readonly total: number;
  /** Such as `identity [mismatch]` or `manual_review [timeout]`. */
  readonly missing: string[];
}

/** The label of an exit, in the designer's names. Exits that the compiler adds have none. */
function labelOf(
  { name, switch: branch }: State,
  { via, code }: Omit<TakenExit, 'from'>,
): string[] {
  if (typeof via === 'string') return [`${name} [${code ?? via}]`];
  if (branch !== undefined) return [`${name} [${via.when ?? 'default'}]`];
  if (via.silent) return [];
  return [via.name === name ? name : `${name} [${via.name}]`];
}

function waysOut(state: State): Omit<TakenExit, 'from'>[] {
  const exits = exitsOf(state);
  const ways: TakenExit['via'][] = [...exits];
  if (exits.some(({ approval }) => approval)) ways.push('rejection');
  const waits: WaitOptions[] = [
    state.wait,
    ...exits.flatMap(({ approval, pause }) => [approval, pause]),
  ].filter((wait) => wait !== undefined);
  if (waits.some(({ timeout }) => timeout?.target !== undefined)) ways.push('timeout');
  const interrupts = waits.flatMap((wait) => wait.interrupts ?? []);
  if (state.onFailure.kind === 'goto') ways.push('failure');
  const cases = state.failureCases?.filter(({ route }) => route.kind === 'goto') ?? [];
  return [
    ...ways.map((via) => ({ via })),
    ...interrupts.map(({ signal }) => ({ via: 'interrupt' as const, code: signal })),
    ...cases.map(({ code }) => ({ via: 'failure' as const, code })),
  ];
}

export function coverageOf(workflow: Workflow, taken: readonly TakenExit[]): Coverage {
  const all = new Set(
    workflow.states.flatMap((state) => waysOut(state).flatMap((way) => labelOf(state, way))),
  );
  const covered = new Set(taken.flatMap((edge) => labelOf(stateOf(workflow, edge.from), edge)));
  const missing = [...all].filter((label) => !covered.has(label));
  return { route: workflow.route, total: all.size, missing };
}
