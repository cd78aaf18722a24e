// Tracks which values are private and who entered them. A value inherits both from those that it is
// made from.
import { compileExpression } from '@interlock/plan';
import { record } from '../changes/record';
import type { Draft } from '../draft';
import type { Provenance, Run } from '../run';

export const ORDINARY: Provenance = {};

/** The provenance of a value that is made from all of these. */
export function combined(sources: readonly (Provenance | undefined)[]): Provenance {
  if (!sources.some((source) => source && (source.private || source.suppliers))) return ORDINARY;
  const isPrivate = sources.some((source) => source?.private);
  const suppliers = sources.flatMap((source) => source?.suppliers ?? []);
  if (!isPrivate && suppliers.length === 0) return ORDINARY;
  return {
    private: isPrivate || undefined,
    suppliers: suppliers.length > 0 ? [...new Set(suppliers)] : undefined,
  };
}

/** The provenance of each value that these expressions read, or ask `has()` about. */
export function sourcesOf(
  run: Run,
  expressions: readonly string[],
  args?: Provenance,
): Provenance[] {
  if (run.provenance.size === 0 && !args) return [];
  return expressions.flatMap((source) => {
    const { reads, tests } = compileExpression(source);
    return [...reads, ...tests].flatMap(([root = '', name, field = 'comments']) => {
      if (root === 'args') return args ?? [];
      if (root === 'goal') return run.provenance.get(root) ?? [];
      // Of a decision, only the comments are values that people entered.
      if (root === 'decisions' && field !== 'comments') {
        return { private: run.provenance.get(`${root}.${name}`)?.private };
      }
      if (name !== undefined) return run.provenance.get(`${root}.${name}`) ?? [];
      return [...run.provenance].flatMap(([of, found]) => (of.startsWith(`${root}.`) ? found : []));
    });
  });
}

export const readsPrivate = (run: Run, expressions: readonly string[]): boolean =>
  sourcesOf(run, expressions).some((source) => source.private);

export function setProvenance(draft: Draft, of: string, provenance: Provenance): void {
  const isOrdinary = !provenance.private && !provenance.suppliers && !provenance.masked;
  if (!isOrdinary || draft.run.provenance.has(of))
    record(draft, 'provenance', { of, ...provenance });
}

export const isPrivateOutput = (run: Run, name: string): boolean =>
  run.provenance.get(`outputs.${name}`)?.private ?? false;

export const hasPrivateResult = (run: Run): boolean =>
  run.private || (run.provenance.get('result')?.private ?? false);

/** A failed expression's message may quote any value that it read. */
export const holdsPrivateData = (run: Run): boolean =>
  run.private || [...run.provenance.values()].some((provenance) => provenance.private);
