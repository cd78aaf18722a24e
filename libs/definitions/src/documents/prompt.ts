import * as z from 'zod';
import { Text } from '../yaml/fields';
import { Description, Id } from './terms';

const RolePrompt = z.strictObject({ text: Text }).optional();

export const PromptDocument = z.strictObject({
  prompt: Id.describe("System messages for a route's model calls."),
  description: Description,
  host: Text.optional().describe('For every role that has no text of its own.'),
  by_llm_role: z
    .strictObject({
      query_formulation: RolePrompt,
      classify: RolePrompt,
      synthesis: RolePrompt,
      decision: RolePrompt.describe('For `decided_by: model`.'),
    })
    .optional(),
});
export type PromptDocument = z.infer<typeof PromptDocument>;
