import { quoted } from '@interlock/text';
import type { Place, Problems } from '../problems';

/** Refuses each of `keys` that is written, since nothing here would honour it. */
export function refuseKeys<T extends object>(
  written: T,
  keys: readonly (keyof T & string)[],
  reason: string,
  { place, problems }: { place: Place; problems: Problems },
): void {
  for (const key of keys) {
    if (written[key] === undefined) continue;
    problems.error(place.at(key).key, 'MISPLACED_KEY', `${quoted(key)} ${reason}`);
  }
}
