// When an operator may resume a child run by itself, and not through its parent.
import { exitsOf, tasksOf, type Workflow } from '@interlock/plan';
import { hasEnded, resumeProblem, type Run } from '../run';
import { decisionOf } from '../waits/wait';

/** What a parent says to the resume of one of its children. */
export interface ParentsWord {
  readonly problem?: string;
  /** The parent goes on from this child's end, so its own parent has a say too. */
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

/** The parent stands at the child's step, and can go on only by taking that child's result. */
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
 * A child that is resumed by itself passes none of its parent's gates and controls. And a parent that
 * has left its step never learns what it then writes, and would start another.
 */
export function askParent(workflow: Workflow, parent: Run, child: string): ParentsWord {
  const starts = startsOf(workflow, parent, child);
  const name = `the parent run ${parent.id}`;
  if (!starts.some(({ join }) => join)) {
    const isApproved = parent.approvedWrite && starts.some(({ isGated }) => isGated);
    const problem = `people approved one start of it in ${name}, which does not wait for it; start a new run instead`;
    return { isJoined: false, problem: isApproved ? problem : undefined };
  }
  const refusal = (problem: string): ParentsWord => ({ isJoined: true, problem });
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
