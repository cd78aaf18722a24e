import type { Env } from '@interlock/dev-stack';

export interface ModelChoice {
  /** What `examples/interlock.yaml` reads. */
  readonly env: Env;
  readonly notice: string;
}

/** The user's own model service if the environment names one, and otherwise the stand-in. */
export function chooseModel(
  sandbox: Env,
  { OPENAI_API_KEY, OPENAI_BASE_URL, OPENAI_MODEL }: Env,
): ModelChoice {
  if (!OPENAI_API_KEY && !OPENAI_BASE_URL) {
    const notice =
      'A rule-based stand-in answers for the model. Set OPENAI_API_KEY to use a real one.';
    return { env: sandbox, notice };
  }
  const url = OPENAI_BASE_URL || 'https://api.openai.com/v1';
  return {
    env: { ...sandbox, OPENAI_API_KEY, OPENAI_BASE_URL: url, OPENAI_MODEL },
    notice: `Model calls go to ${url}.`,
  };
}
