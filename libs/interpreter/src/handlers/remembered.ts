import { record } from '../changes/record';
import type { Draft } from '../draft';
import { type NotApplied, UNCHANGED } from '../refusal';

export function applyRemembered(draft: Draft): NotApplied {
  if (draft.run.memoriesDue === 0) return UNCHANGED;
  record(draft, 'remembered', null);
  return undefined;
}
