// When an operator may resume a child run by itself, and not through its parent.
import { exitsOf, tasksOf, type Workflow } from '@interlock/plan';
import { hasEnded, resumeProblem, type Run } from '../run';
import { decisionOf } from '../waits/wait';

/** Whether a parent allows one of its children to be resumed directly. */
export interface ParentVerdict {
  readonly problem?: string;
  /** The parent waits for this child, so the parent's own parent must be asked too. */
  readonly isJoined: boolean;
}

interface Start {
  readonly join: boolean;
  readonly isGated: boolean;
  readonly isControlled: boolean;
}

/** The steps that may have started the child. A state machine can have several of one name. */
function startsOf(workflow: Workflow, parent: Run, child: string): Start[] {
  const step = parent.children.find(({ run }) => run === child)?.step;
  return workflow.states.flatMap((state) =>
    exitsOf(state).flatMap((transition) =>
      tasksOf(transition).flatMap(({ name, executor }) => {
        if (name !== step || executor.kind !== 'child') return [];
        const { join, controls = [] } = executor;
        const isGated =
          transition.approval !== undefined ||
          transition.actor === 'human' ||
          parent.mandates.has(state.name) ||
          controls.some(({ approval }) => approval);
        return { join, isGated, isControlled: controls.length > 0 };
      }),
    ),
  );
}

/**
 * Whether the parent is still at the child's step, and can continue only with that child's result.
 */
function waitsToRetry(parent: Run, child: string): boolean {
  const { step } = parent;
  const decision = decisionOf(parent);
  if (!step?.children.some((started) => started?.run === child)) return false;
  if (hasEnded(parent)) return resumeProblem(parent) === undefined;
  return (
    decision?.reason === 'escalated' &&
    decision.offers.every(({ action }) => ['retry_step', 'abandon_run'].includes(action.kind))
  );
}

/**
 * A child that is resumed directly skips its parent's gates and controls. Also, a parent that has
 * left the step would never learn of the child's writes, and would start another child.
 */
export function parentVerdict(workflow: Workflow, parent: Run, child: string): ParentVerdict {
  const starts = startsOf(workflow, parent, child);
  const name = `the parent run ${parent.id}`;
  if (!starts.some(({ join }) => join)) {
    const isApproved = parent.approvedWrite && starts.some(({ isGated }) => isGated);
    const problem = `people approved one start of it in ${name}, which does not wait for it; start a new run instead`;
    return { isJoined: false, problem: isApproved ? problem : undefined };
  }
  const refusal = (problem: string): ParentVerdict => ({ isJoined: true, problem });
  const final = hasEnded(parent) ? resumeProblem(parent) : parent.stop && 'it is ending';
  if (final) {
    return refusal(
      `only a retry or resume of ${name} may take it up, and that run cannot go on: ${final}; start a new run instead`,
    );
  }
  const advice = `retry or resume ${name} instead`;
  if (!waitsToRetry(parent, child)) return refusal(`its parent would not learn of it; ${advice}`);
  if (parent.step?.approved) return refusal(`its start must be approved again; ${advice}`);
  if (starts.some(({ isControlled }) => isControlled))
    return refusal(`its controls must be checked again; ${advice}`);
  return { isJoined: true };
}
