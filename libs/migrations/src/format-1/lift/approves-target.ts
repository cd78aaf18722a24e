import { isStateMachine, stateOf, tasksOf, toolOf } from '../lookup';
import type { Approval, State, Transition, Workflow } from '../plan';

/** A script's effect is in the settings and a child may do anything, so neither counts as a read. */
const mayWrite = (workflow: Workflow, transition: Transition): boolean =>
  tasksOf(transition).some(({ executor }) =>
    executor.kind === 'tool'
      ? toolOf(workflow, executor.tool).effect !== 'read'
      : executor.kind !== 'model',
  );

/** Whether this is what a stage got when it needed an approval and had no `gate`. */
function isDefault(workflow: Workflow, { gate, onReject, ...more }: Approval): boolean {
  const { roles, claims, approvals, allowInitiator, exclude } = gate;
  return (
    JSON.stringify([roles, claims]) === JSON.stringify([['approver'], workflow.requiredClaims]) &&
    approvals === 1 &&
    !allowInitiator &&
    exclude === undefined &&
    stateOf(workflow, onReject).ending?.status === 'rejected' &&
    Object.keys(more).length === 0
  );
}

/** A person's move that makes a call itself is that call's approval. */
export const approvesItself = (workflow: Workflow, move: Transition): boolean =>
  move.actor === 'human' && !move.approval && mayWrite(workflow, move);

/** Format 1 relied on some gates for the call behind them without marking them. */
export function approvesTarget(workflow: Workflow, from: State, move: Transition): boolean {
  if (move.approvesTarget) return true;
  if (move.actor !== 'human' || move.name !== 'approve' || move.work) return false;
  const ways = stateOf(workflow, move.target).transitions;
  if (isStateMachine(from)) {
    return ways.some(
      (way) => way.actor === 'deterministic' && !way.approval && mayWrite(workflow, way),
    );
  }
  const [query] = ways;
  if (!query?.silent || !query.work) return false;
  const approval = stateOf(workflow, query.target).transitions[0]?.approval;
  return approval !== undefined && isDefault(workflow, approval);
}
