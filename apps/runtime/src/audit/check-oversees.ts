import { type Caller, oversees } from '@interlock/interpreter';
import { ServiceError } from '@interlock/service';

export function checkOversees(caller: Caller, action: string): void {
  if (oversees(caller)) return;
  throw new ServiceError('FORBIDDEN', `${action} needs the role auditor or operator.`);
}
