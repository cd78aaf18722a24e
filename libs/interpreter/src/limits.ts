import { childWorkflow, type Limits } from '@interlock/plan';
import type { Draft } from './draft';
import type { Failure } from './events/outcome';
import type { ChildRequest, ModelRequest, Request } from './request';
import type { Run } from './run';

/** For a server that reports no usage. Four characters a token is about right for English. */
export const estimateTokens = (characters: number): number =>
  Math.max(1, Math.ceil(characters / 4));

export const promptTokens = ({ messages, tools = [] }: ModelRequest): number =>
  estimateTokens(
    messages.reduce((sum, { content }) => sum + content.length, 0) +
      tools.reduce((sum, tool) => sum + tool.description.length + tool.parameters.length, 0),
  );

const least = (a?: number, b?: number): number | undefined =>
  a === undefined || b === undefined ? (a ?? b) : Math.min(a, b);

export const tighter = (own: Limits, budget?: Limits): Limits => ({
  maxSteps: Math.min(own.maxSteps, budget?.maxSteps ?? Infinity),
  maxModelCalls: least(own.maxModelCalls, budget?.maxModelCalls),
  maxTokens: least(own.maxTokens, budget?.maxTokens),
  timeoutMs: least(own.timeoutMs, budget?.timeoutMs),
});

/** What is left once open calls and running children have taken all that they may. */
function remaining({
  limits,
  usage,
  granted,
  calls,
}: Run): Record<'steps' | 'modelCalls' | 'tokens', number> {
  let steps = limits.maxSteps - usage.steps;
  let modelCalls = (limits.maxModelCalls ?? Infinity) - usage.modelCalls - granted.modelCalls;
  let tokens =
    (limits.maxTokens ?? Infinity) - usage.inputTokens - usage.outputTokens - granted.tokens;
  for (const { request, status, budget } of calls) {
    if (request.kind === 'model') {
      modelCalls -= status === 'ready' ? 1 : 0;
      tokens -= promptTokens(request);
    } else if (request.kind === 'child' && budget) {
      steps -= request.join ? budget.maxSteps : 0;
      modelCalls -= budget.maxModelCalls ?? 0;
      tokens -= budget.maxTokens ?? 0;
    }
  }
  return { steps, modelCalls, tokens };
}

export const stepLimit = ({ limits }: Run): Failure => ({
  code: 'MAX_STEPS',
  message: `the run has taken its ${limits.maxSteps} steps; look for a loop, or raise limits.max_steps`,
});

export const isOutOfSteps = (run: Run): boolean => run.usage.steps >= run.limits.maxSteps;

export const timeLimit = ({ limits }: Run): Failure => ({
  code: 'RUN_TIMEOUT',
  message: `the run did not end within its time limit of ${limits.timeoutMs} ms`,
});

function modelLimit(run: Run, request: ModelRequest): Failure | undefined {
  const { modelCalls, tokens } = remaining(run);
  const { maxModelCalls, maxTokens } = run.limits;
  if (modelCalls < 1) {
    return {
      code: 'MAX_MODEL_CALLS',
      message: `the run has made its ${maxModelCalls} model calls`,
    };
  }
  if (tokens < promptTokens(request)) {
    return { code: 'MAX_TOKENS', message: `the next prompt would pass ${maxTokens} tokens` };
  }
  return undefined;
}

/** The limit that this request would break. */
export function limitBefore(run: Run, request: Request): Failure | undefined {
  switch (request.kind) {
    case 'child':
      return request.join && remaining(run).steps < 1 ? stepLimit(run) : undefined;
    case 'model':
      return modelLimit(run, request);
    case 'http':
    case 'grpc':
    case 'script':
      return undefined;
  }
}

/**
 * A child's even share of what is left, so that children who run together cannot overspend together.
 * A child that is not joined outlives its parent: it shares only the limits on models.
 */
export function childBudget(
  { plan, run, at }: Draft,
  request: ChildRequest,
  sharers: number,
): Limits {
  const left = remaining(run);
  const share = (amount: number): number | undefined =>
    amount === Infinity ? undefined : Math.max(0, Math.floor(amount / sharers));
  return tighter(childWorkflow(plan, request.route).limits, {
    maxSteps: request.join ? Math.max(1, Math.floor(left.steps / sharers)) : Infinity,
    maxModelCalls: share(left.modelCalls),
    maxTokens: share(left.tokens),
    timeoutMs: request.join && run.deadline !== undefined ? run.deadline - at : undefined,
  });
}
