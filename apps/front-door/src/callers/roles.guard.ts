import { ServiceError } from '@interlock/service';
import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { GuardedRequest } from './guarded-request';
import type { Caller } from './identity';

export function requireRole(roles: readonly string[] | undefined, caller: Caller): void {
  if (roles && !roles.some((role) => caller.roles.includes(role))) {
    throw new ServiceError('FORBIDDEN', `This call needs the role ${roles.join(' or ')}.`);
  }
}

/** Refuses a caller who has none of the operation's roles. It must come after `TokenGuard`. */
@Injectable()
export class RolesGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const { requiredRoles, token } = GuardedRequest.of(context);
    requireRole(requiredRoles, token.caller);
    return true;
  }
}
