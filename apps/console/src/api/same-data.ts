import { writeJson } from '@interlock/json';

/**
 * Keeps the old reply when a poll brings the same one, so that nothing is drawn again. The query
 * cache's own comparison would take every exact number for a change.
 */
export const keepIfSame = (previous: unknown, next: unknown): unknown =>
  writeJson(previous) === writeJson(next) ? previous : next;
