import * as z from 'zod';

/** Protobuf would silently replace half a surrogate pair, and two different texts could become equal. */
export const WholeText = z
  .string()
  .refine((text) => !/\p{Cs}/u.test(text), 'holds half of a surrogate pair');

/** An id or a key. */
export const Name = WholeText.min(1)
  .max(256)
  .refine((text) => !/\p{Cc}/u.test(text), 'holds a control character');
