import { createHash } from 'node:crypto';

/** A number in [0, 1) that depends only on its arguments, and so not on the order of events. */
export type Chance = (...about: (string | number)[]) => number;

export const seeded =
  (seed: number): Chance =>
  (...about) =>
    createHash('sha256')
      .update(`${seed} ${about.join(' ')}`)
      .digest()
      .readUInt32BE() /
    2 ** 32;

export function pick<T>(choices: readonly [T, ...T[]], chance: number): T {
  return choices[Math.floor(chance * choices.length)] ?? choices[0];
}
