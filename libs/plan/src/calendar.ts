import * as z from 'zod';

/** The days that `business_days` counts. Dates are written `2027-01-18`, in `zone`. */
export const Calendar = z.strictObject({
  id: z.string(),
  zone: z.string(),
  /** 1 is Monday, and 7 is Sunday. */
  weekend: z.array(z.int()),
  holidays: z.array(z.string()),
  /** The last date for which the holidays are known. */
  through: z.string().optional(),
});
export type Calendar = z.infer<typeof Calendar>;
