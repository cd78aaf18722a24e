import { record } from '../changes/record';
import type { Draft } from '../draft';
import { type Objection, UNCHANGED } from '../verdict';

export function applyRemembered(draft: Draft): Objection {
  if (draft.run.memoriesDue === 0) return UNCHANGED;
  record(draft, 'remembered', null);
  return undefined;
}
