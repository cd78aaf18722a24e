import { RawJson } from '@interlock/json';
import * as z from 'zod';

/** Protobuf would silently replace half a surrogate pair, and so make two texts one. */
export const WholeText = z
  .string()
  .refine((text) => !/\p{Cs}/u.test(text), 'holds half of a surrogate pair');

/** An id or a key. */
export const Name = WholeText.min(1)
  .max(256)
  .refine((text) => !/\p{Cc}/u.test(text), 'holds a control character');

export const Count = z.int32().min(1);

export const Seq = z.int32().min(0);

/** Users' data. Each door puts its text here unparsed, and the runtime checks what it holds. */
export const UserObject = z.instanceof(RawJson).meta({ type: 'object' });

export const Wait = z.number().min(0).max(3600).optional();

export const paging = (
  most: number,
): { page_size: z.ZodOptional<z.ZodInt32>; page_token: z.ZodOptional<z.ZodString> } => ({
  page_size: Count.max(most).optional(),
  page_token: Name.optional().describe('The `next_page_token` of the page before.'),
});

/** The field's own type, whether or not it is optional. */
export const required = (field: z.core.$ZodType | undefined): z.core.$ZodType | undefined =>
  field instanceof z.ZodOptional ? field.unwrap() : field;
