import { ServiceError } from '@interlock/service';
import type { AuthSettings } from '@interlock/settings';
import { Name } from '../text-schemas';

/** `GET /v1/me` returns this as it is. */
export interface Caller {
  sub: string;
  /** The token's scopes. */
  claims: string[];
  roles: string[];
  human: boolean;
}

/** A claim by its whole name, such as `https://example.com/roles`, or else by a dotted path. */
function claimAt(claims: unknown, name: string): unknown {
  const step = (from: unknown, key: string): unknown =>
    typeof from === 'object' && from !== null && Object.hasOwn(from, key)
      ? (from as Record<string, unknown>)[key]
      : undefined;
  return step(claims, name) ?? name.split('.').reduce(step, claims);
}

const stringsIn = (value: unknown): string[] =>
  [value].flat().filter((item): item is string => typeof item === 'string' && item !== '');

/** A token with such a subject would own a schedule's runs, or a webhook's idempotency keys. */
const RESERVED_SUBJECT = /^(schedule|webhook):/i;

/** Who a verified token says the caller is. */
export function callerOf(claims: unknown, auth: AuthSettings): Caller {
  const sub = Name.safeParse(claimAt(claims, auth.subject_claim));
  if (!sub.success) {
    const message = `The token's "${auth.subject_claim}" claim does not name a caller.`;
    throw new ServiceError('UNAUTHENTICATED', message);
  }
  if (RESERVED_SUBJECT.test(sub.data)) {
    const message = 'A token\'s subject must not start with "schedule:" or "webhook:".';
    throw new ServiceError('UNAUTHENTICATED', message);
  }
  const scope = claimAt(claims, auth.scope_claim);
  return {
    sub: sub.data,
    claims: stringsIn(typeof scope === 'string' ? scope.split(' ') : scope),
    // Unlike a scope, a role may hold spaces: "former operator" must not grant "operator".
    roles: stringsIn(claimAt(claims, auth.roles_claim)),
    human: [claimAt(claims, auth.actor_claim)]
      .flat()
      .some((actor) => hasValue(actor, auth.human_value)),
  };
}

const hasValue = (value: unknown, expected: string): boolean =>
  (typeof value === 'string' || typeof value === 'boolean') && String(value) === expected;
