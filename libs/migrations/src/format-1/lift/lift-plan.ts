import type * as today from '@interlock/plan';
import { approvesTarget } from './approves-target';
import type { Plan, Retry, State, Transition, Workflow } from '../plan';

const DEFAULT_RETRY: today.Retry = { backoffMs: 200, maxBackoffMs: 15_000, withinMs: 60_000 };

/** The longest that format 1 waited between two attempts. */
const LONGEST_BACKOFF_MS = 3_600_000;

/** A model's timeout is in the settings, and not in the plan. This is five times its default. */
const MODEL_TIMEOUT_MS = 600_000;

/** A written schedule keeps all its attempts, even if each of them runs into its timeout. */
function liftRetry({ attempts, backoffMs }: Retry, timeoutMs: number): today.Retry {
  if (attempts === 3 && backoffMs === 200) return DEFAULT_RETRY;
  const waits = Array.from({ length: attempts - 1 }, (_, earlier) =>
    Math.min(backoffMs * 2 ** earlier, LONGEST_BACKOFF_MS),
  );
  return {
    attempts,
    backoffMs,
    maxBackoffMs: Math.max(DEFAULT_RETRY.maxBackoffMs, ...waits),
    withinMs: waits.reduce((sum, wait) => sum + timeoutMs + wait, DEFAULT_RETRY.withinMs),
  };
}

function liftState(workflow: Workflow, state: State): today.State {
  const { onlyModelsRemain, transitions, onFailure, ...rest } = state;
  const lift = (move: Transition): today.Transition =>
    approvesTarget(workflow, state, move) ? { ...move, approvesTarget: true } : move;
  const lifted = { ...rest, transitions: transitions.map(lift) };
  if (onFailure.kind === 'ask') {
    return { ...lifted, onFailure: { kind: 'ask', moves: onFailure.moves.map(lift) } };
  }
  // Format 1 did not say whether `fail` was written or was only the default.
  const isUnstated = onFailure.kind === 'fail' && !state.ending;
  return { ...lifted, onFailure: isUnstated ? { kind: 'unstated' } : onFailure };
}

const liftWorkflow = (workflow: Workflow): today.Workflow => ({
  ...workflow,
  nullIsAbsent: true,
  stateMachine: workflow.states.some(({ onFailure }) => onFailure.kind === 'ask') || undefined,
  model: { ...workflow.model, retry: liftRetry(workflow.model.retry, MODEL_TIMEOUT_MS) },
  states: workflow.states.map((state) => liftState(workflow, state)),
  tools: workflow.tools.map((tool) => ({ ...tool, retry: liftRetry(tool.retry, tool.timeoutMs) })),
});

/** The same plan in format 2. It builds the same bodies and prompts, and keeps every list's order. */
export const liftPlan = ({ workflow, children }: Plan): today.Plan => ({
  format: 2,
  workflow: liftWorkflow(workflow),
  children: children.map(liftWorkflow),
});
