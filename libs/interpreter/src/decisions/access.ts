import type { Caller } from '../events/event';
import type { Failure } from '../events/outcome';
import type { Run } from '../run';
import { withoutExpressions } from '../step-error';
import { decisionOf } from '../waits/wait';
import { type Audience, audiencesOf, distinct } from './decision';

export const belongsTo = (caller: Caller, { roles, claims, barred }: Audience): boolean =>
  caller.human &&
  roles.some((role) => caller.roles.includes(role)) &&
  claims.every((claim) => caller.claims.includes(claim)) &&
  !barred.includes(caller.sub);

/** Operators and auditors see every run. */
export const oversees = ({ roles }: Caller): boolean =>
  roles.includes('operator') || roles.includes('auditor');

/** Who may read a route's prompts and expressions. */
export const readsDefinitions = (caller: Caller): boolean =>
  oversees(caller) || caller.roles.includes('publisher');

export const messageFor = (caller: Caller, failure: Failure): string =>
  readsDefinitions(caller) ? failure.message : withoutExpressions(failure);

/** Who may see what is private: operators, auditors, and deciders other than the initiator. */
export const isPrivileged = (run: Run, caller: Caller): boolean =>
  oversees(caller) ||
  (caller.sub !== run.initiator && run.audiences.some((audience) => belongsTo(caller, audience)));

/** The path of a private child can give its data away, so its initiator sees it only to make a move. */
export const canSee = (run: Run, caller: Caller): boolean =>
  (caller.sub === run.initiator && (!run.private || awaitsInitiator(run))) ||
  oversees(caller) ||
  run.audiences.some((audience) => belongsTo(caller, audience)) ||
  run.moves.some(({ by }) => by === caller.sub);

/** Cancelling compensates, so once people have approved a write only an operator may undo it. */
export const mayCancel = (run: Run, caller: Caller): boolean =>
  caller.roles.includes('operator') || (caller.sub === run.initiator && !run.approvedWrite);

export const mayResume = (caller: Caller): boolean =>
  caller.human && caller.roles.includes('operator');

/** The people who can move now. Someone who has approved is waited for no longer. */
export function awaitedAudiences(run: Run): Audience[] {
  const decision = decisionOf(run);
  const voted = decision?.votes.map(({ by }) => by) ?? [];
  return distinct(
    audiencesOf(decision?.offers ?? []).map((people) => ({
      ...people,
      barred: [...people.barred, ...voted],
    })),
  );
}

export const awaitsInitiator = (run: Run): boolean =>
  decisionOf(run)?.offers.some(({ people }) => !people) ?? false;
