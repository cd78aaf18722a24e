import { JsonNode, type JsonText, kindOf, textOf } from '@interlock/json';
import { evaluate, validate, type Workflow } from '@interlock/plan';
import { NO_ARGUMENTS } from '../decisions/decision';
import type { Run } from '../run';
import { tryTo } from '../step-error';
import { uniqueRule, uniqueValue } from './business-keys';
import { combined, hasPrivateResult } from './provenance';
import { mask, maskText } from './secrets';

/** The most that earlier runs may add to a run's notes. */
export const MEMORY_BOUND = { notes: 200, characters: 64_000 } as const;

/** The route's long-term key for this goal. Undefined if it has none, or `goalProblem` has one. */
export function memoryKey(
  { longTerm, nullIsAbsent, calendars }: Workflow,
  goal: JsonText,
): string | undefined {
  if (!longTerm) return undefined;
  const { value } = tryTo(() =>
    evaluate(longTerm.key, {
      goal: new JsonNode(goal),
      outputs: new Map(),
      nullIsAbsent,
      calendars,
    }),
  );
  if (!value || !['string', 'number'].includes(kindOf(value))) return undefined;
  return textOf(value).trim() === '' ? undefined : textOf(value);
}

export function goalProblem(workflow: Workflow, goal: JsonText): string | undefined {
  if (kindOf(goal) !== 'object') return 'the goal must be a JSON object';
  const problem = workflow.goalSchema && validate(workflow.goalSchema, goal, 'goal');
  if (problem) return problem;
  if (workflow.longTerm && memoryKey(workflow, goal) === undefined) {
    return `the memory key \`${workflow.longTerm.key}\` must be a number or text that is not empty`;
  }
  if (workflow.unique !== undefined && uniqueValue(workflow, goal) === undefined) {
    return `the unique key ${workflow.unique} \`${uniqueRule(workflow)}\` must be a number or text that is not empty`;
  }
  return undefined;
}

/** Keeps the newest notes that fit the bound. Memories come oldest first, and stay so. */
export function boundNotes<T extends { readonly notes: readonly string[] }>(
  memories: readonly T[],
): (T & { notes: string[] })[] {
  let { notes: count, characters }: { notes: number; characters: number } = MEMORY_BOUND;
  const keep = (note: string): string[] => {
    if (count <= 0 || characters <= 0) return [];
    const kept = note.length > characters ? `${note.slice(0, characters - 1)}…` : note;
    count -= 1;
    characters -= kept.length;
    return [kept];
  };
  return memories
    .toReversed()
    .map((memory) => ({ ...memory, notes: memory.notes.toReversed().flatMap(keep).reverse() }))
    .filter((memory) => memory.notes.length > 0)
    .reverse();
}

/** What this turn leaves for later ones: its own notes, without those that it remembered. */
export function sessionNotes(run: Run): string[] {
  const own = run.notes.map(({ text }) => maskText(run, text));
  return boundNotes([{ notes: own }])[0]?.notes ?? [];
}

/**
 * The people who entered a value in what the run leaves. Another initiator may recall its result, so
 * whoever gave it its goal is among them. Those who are known only from its own memories are not,
 * or in time nobody would be left to approve.
 */
export function memorySuppliers(run: Run): readonly string[] {
  const { provenance, notes, memories, moves } = run;
  const { suppliers: all = [] } = combined([provenance.get('result'), ...notes]);
  const { suppliers: earlier = [] } = combined(memories);
  const entered = moves.filter((move) => move.arguments !== NO_ARGUMENTS).map(({ by }) => by);
  const own = all.filter((sub) => !earlier.includes(sub) || entered.includes(sub));
  const ofGoal = provenance.get('goal')?.suppliers ?? [];
  return [...new Set([run.initiator, ...run.barred, ...ofGoal, ...own])];
}

/** What a completed run leaves for long-term recall. */
export function recallNote(run: Run): string | undefined {
  if (run.status !== 'completed' || hasPrivateResult(run) || !run.result || run.result === 'null') {
    return undefined;
  }
  return boundNotes([{ notes: [textOf(mask(run, run.result))] }])[0]?.notes[0];
}
