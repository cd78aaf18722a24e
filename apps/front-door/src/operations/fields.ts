import { RawJson } from '@interlock/json';
import * as z from 'zod';
import { Name } from '../text-schemas';

export const Count = z.int32().min(1);

export const Seq = z.int32().min(0);

/** Users' data. Each transport puts its text here unparsed, and the runtime checks what it holds. */
export const UserObject = z.instanceof(RawJson).meta({ type: 'object' });

/** Users' data of any JSON type. */
export const UserValue = z.instanceof(RawJson);

/** A signal's key. In JSON it may be a number, which stands for its digits as they were written. */
export const SignalKey = Name.meta({ type: ['string', 'number'] });

export const Wait = z.number().min(0).max(3600).optional();

export const DEFAULT_WAIT_SECONDS = 30;

/** The `wait` of a call that makes a run go on. */
export const WaitToRest = Wait.describe('Seconds to wait for the run to rest. 30 unless set.');

export const paging = (
  most: number,
): { page_size: z.ZodOptional<z.ZodInt32>; page_token: z.ZodOptional<z.ZodString> } => ({
  page_size: Count.max(most).optional(),
  page_token: Name.optional().describe('The `next_page_token` of the page before.'),
});

/** The field's own type, whether or not it is optional. */
export const required = (field: z.core.$ZodType | undefined): z.core.$ZodType | undefined =>
  field instanceof z.ZodOptional ? field.unwrap() : field;
