import type { Caller } from '@interlock/interpreter';
import type { internal } from '@interlock/proto';
import { invalidRequest, ServiceError } from '@interlock/service';

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Names are indexed, and an index entry must fit a third of a page. */
const LONGEST_NAME = 512;

export const isRunId = (id: string): boolean => UUID.test(id);

/** Gives nothing for a field that was left out. */
export function nameOf(field: string, value: string): string | undefined {
  if (value.length > LONGEST_NAME || value.includes('\0')) {
    throw invalidRequest(`${field} may have at most ${LONGEST_NAME} characters, none of them NUL.`);
  }
  return value || undefined;
}

export function callerOf({ caller }: { caller?: internal.RunCaller }): Caller {
  const sub = caller && nameOf("The token's subject", caller.sub);
  if (!sub) throw new ServiceError('UNAUTHENTICATED', 'The call names no caller.');
  return { sub, claims: caller.claims, roles: caller.roles, human: caller.human };
}

export const pageSizeOf = (size: number, usual: number, most: number): number =>
  size > 0 ? Math.min(size, most) : usual;
