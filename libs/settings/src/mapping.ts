import { didYouMean, quoted } from '@interlock/text';
import * as z from 'zod';
import { expecting } from './values';

const unknownKey = (key: string, known: string[]): string =>
  `has no setting ${quoted(key)}${didYouMean(key, known)}`;

/** A mapping with fixed keys, which answers a misspelt key with the nearest right one. */
export const mapping = <Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => unknownKey(key, Object.keys(shape))).join(', and ')
        : expecting('a mapping').error(issue),
  });

/** A mapping whose keys the operator chooses. It has no prototype, so `toString` is not in it. */
export const namedEntries = <T extends z.ZodType>(
  entry: T,
): z.ZodType<Record<string, z.output<T>>> =>
  z
    .record(z.string(), entry, expecting('a mapping'))
    .transform((entries) => Object.setPrototypeOf(entries, null) as typeof entries)
    .prefault({});
