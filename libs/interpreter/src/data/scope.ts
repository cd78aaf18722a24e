import type { JsonNode } from '@interlock/json';
import { compileExpression, type FieldPath, holds, type Scope } from '@interlock/plan';
import { MASK } from '../changes/text';
import type { Draft } from '../draft';
import type { Run } from '../run';
import { StepError } from '../step-error';
import { sourcesOf } from './provenance';

export const scopeOf = ({ run, workflow, at }: Draft, args?: JsonNode, now = at): Scope => ({
  goal: run.goal,
  outputs: run.outputs,
  args,
  item: undefined,
  now,
  run,
  decisions: run.decided,
  calls: run.callResults,
  signals: run.signals,
  calendars: workflow.calendars,
  nullIsAbsent: workflow.nullIsAbsent,
});

function nodesAt(node: JsonNode | undefined, [name, ...rest]: FieldPath): JsonNode[] {
  if (!node || !node.json.includes(MASK)) return [];
  if (name === undefined) return [node];
  const inside = name === '*' ? [...node.items, ...node.fields.values()] : [node.at(name)];
  return inside.flatMap((next) => nodesAt(next, rest));
}

export const maskedValue = (source: string): StepError =>
  new StepError(
    'MASKED_VALUE',
    `\`${source}\` reads a mask in place of a value, as when a model repeats one; take the value from the goal or from a service's reply, or in prose write .replace("${MASK}", "****")`,
  );

/** Whether an expression reads an output in which a model has repeated a mask. */
export const readsMasked = (run: Run, expressions: readonly string[]): boolean =>
  sourcesOf(run, expressions).some(({ masked }) => masked);

/** A mask that stands for a whole value would be compared, or computed with, as if it were that value. */
export function refuseMasks(run: Run, source: string, maskedItem?: JsonNode): void {
  if (!maskedItem && !readsMasked(run, [source])) return;
  const nodes = compileExpression(source).deepReads.flatMap(([root, ...path]) => {
    if (root === 'item') return nodesAt(maskedItem, path);
    const [name = '', ...rest] = path;
    const isMasked = root === 'outputs' && run.provenance.get(`outputs.${name}`)?.masked;
    return isMasked ? nodesAt(run.outputs.get(name), rest) : [];
  });
  if (nodes.some(({ json }) => json === `"${MASK}"`)) throw maskedValue(source);
}

export function guardHolds(draft: Draft, guard: string, args?: JsonNode): boolean {
  refuseMasks(draft.run, guard);
  return holds(guard, scopeOf(draft, args));
}
