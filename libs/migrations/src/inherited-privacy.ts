// Format 1 did not mark a child as private when its goal was made from a private value.
import type { Run } from '@interlock/interpreter';

/** Whether a child whose start has this format may be private without saying so. */
export const mayInheritPrivacy = (format: number): boolean => format === 1;

export function startedPrivately(parent: Run, child: string): boolean {
  const step = parent.children.find(({ run }) => run === child)?.step;
  return (
    parent.private ||
    parent.callLog.some((call) => call.step === step && call.purpose === 'task' && call.private)
  );
}
