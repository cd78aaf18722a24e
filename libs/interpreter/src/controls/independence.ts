import type { Draft } from '../draft';
import type { Unit } from '../unit';
import { needsApproval } from './controls-of';

/**
 * Whether these approvers are enough for the controls on these requests. For each request, one of them
 * must have neither started the run nor supplied a value in it.
 */
export const areIndependent = (
  { run, workflow }: Draft,
  approvers: readonly string[],
  units: readonly Unit[],
): boolean =>
  units.every(
    ({ request, suppliers = [] }) =>
      !needsApproval(workflow, request) ||
      approvers.some(
        (sub) => sub !== run.initiator && !run.barred.includes(sub) && !suppliers.includes(sub),
      ),
  );
