import { type Caller, oversees } from '@interlock/interpreter';
import { membersOf, quoted } from './deciders';
import type { Bind } from './run-filter';

/** `barred` is for the runs that a decider may see, and `barred_now` for those in which they can move. */
export type Barring = 'barred' | 'barred_now';

/** Over `runs r`. The column `initiator` alone is null for a private run. */
export const INITIATOR = 'coalesce(r.initiator, r.private_initiator)';

/** The SQL conditions that depend on who asks. */
export class CallerConditions {
  constructor(
    private readonly caller: Caller,
    private readonly bind: Bind,
  ) {}

  /** Over `audiences a`. */
  belongs(): string {
    const members = this.bind(membersOf(this.caller), 'text[]');
    const claims = this.bind(this.caller.claims.map(quoted), 'text[]');
    return `a.member = ANY(${members}) AND a.claims <@ ${claims}`;
  }

  /** Over `deciders d`. */
  isNot(column: Barring): string {
    return `d.${column} IS NOT NULL AND ${this.bind(quoted(this.caller.sub))} <> ALL(d.${column})`;
  }

  /** This and the rest are over `runs r`. */
  decides(column: Barring, audience = 'true'): string {
    return `EXISTS (
      SELECT FROM runtime.deciders d JOIN runtime.audiences a ON a.id = d.audience
      WHERE d.run_id = r.id AND ${audience} AND ${this.belongs()} AND ${this.isNot(column)} OFFSET 0)`;
  }

  sees(): string {
    if (oversees(this.caller)) return 'true';
    return `(r.initiator = ${this.bind(this.caller.sub)} OR ${this.decides('barred')})`;
  }

  /** The run's next deadline, as far as the caller may know it. The rule is that of `isPrivileged`. */
  deadline(): string {
    if (oversees(this.caller)) return 'coalesce(r.private_due_at, r.due_at)';
    return `CASE WHEN r.private_due_at IS NOT NULL AND ${INITIATOR} <> ${this.bind(this.caller.sub)}
        AND ${this.decides('barred', "starts_with(a.member, 'role:')")}
      THEN r.private_due_at ELSE r.due_at END`;
  }
}
