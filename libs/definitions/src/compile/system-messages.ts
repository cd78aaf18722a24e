import type { ModelExecutor } from '@interlock/plan';
import type { PromptDocument } from '../documents/prompt';

type Role = ModelExecutor['role'] | 'decision';

const BUILT_IN: Readonly<Record<Role, string>> = {
  query_formulation:
    'Write one search query for the goal, using the prior stage outputs. Reply with the query alone.',
  classify:
    'Classify the goal, or extract what it asks for, using only the goal and prior stage outputs.',
  synthesis:
    'Answer only from the goal and prior stage outputs. If they do not hold the answer, say so.',
  decision:
    'You make one decision in a fixed process. Call exactly one of the tools, each of which is a legal move. If you are unsure, call escalate.',
};

export const systemMessage = (role: Role, prompt: PromptDocument | undefined): string =>
  prompt?.by_llm_role?.[role]?.text ?? prompt?.host ?? BUILT_IN[role];
