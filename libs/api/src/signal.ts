import * as z from 'zod';

/** The signal is stored. A sender learns nothing about runs. */
export const SignalReceipt = z.object({ accepted: z.literal(true) });
export type SignalReceipt = z.infer<typeof SignalReceipt>;
