import * as z from 'zod';

/** One line of a replay's stream: first the total, then a verdict for each run. */
export const ReplayLine = z.discriminatedUnion('type', [
  z.object({ type: z.literal('total'), runs: z.int() }),
  z.object({
    type: z.literal('verdict'),
    run_id: z.string(),
    verdict: z.enum(['same', 'other_path', 'other_request', 'unrecorded_answer', 'erased']),
    step: z.string().optional().describe('Where it diverges.'),
    message: z.string().optional().describe("What differs. It holds none of users' data."),
    doubtful: z.array(z.string()).optional().describe('Steps whose prompt or child route changed.'),
  }),
]);
export type ReplayLine = z.infer<typeof ReplayLine>;
