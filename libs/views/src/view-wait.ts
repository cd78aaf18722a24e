import type { DecisionView } from '@interlock/api';
import { timeoutOf, type Wait } from '@interlock/interpreter';
import { stateOf, type Workflow } from '@interlock/plan';
import { type Viewer, timestamp } from './viewer';
import { decisionDetails, type WaitDetails } from './view-decision';

function detailsOf(workflow: Workflow, viewer: Viewer, wait: Wait): WaitDetails {
  switch (wait.kind) {
    case 'decision':
      return decisionDetails(workflow, viewer, wait);
    case 'children': {
      const children = viewer.run.calls.flatMap(({ child }) => child ?? []);
      return { actor: 'deterministic', moves: [], children };
    }
  }
}

/** The API shows every kind of wait as the run's `decision`. */
export function viewWait(workflow: Workflow, viewer: Viewer, wait: Wait): DecisionView {
  const { goal, guidance } = stateOf(workflow, viewer.run.state);
  const { actor, moves, ...details } = detailsOf(workflow, viewer, wait);
  const timeout = timeoutOf(wait);
  return {
    id: wait.id,
    actor,
    reason: wait.reason,
    goal,
    guidance,
    moves,
    opened_at: timestamp(wait.openedAt),
    deadline: timeout && timestamp(timeout.at),
    ...details,
  };
}
