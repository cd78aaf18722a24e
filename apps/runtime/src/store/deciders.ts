import {
  awaitedAudiences,
  awaitsInitiator,
  type Caller,
  decisionOf,
  type Run,
} from '@interlock/interpreter';
import { type RouteRef, toKey } from '@interlock/namespaces';
import type { FilingColumns } from './filing';
import { audienceKey } from './keys';
import type { DeciderRow } from './write';

/** Names come from tokens and from users' data, and may hold NUL. As JSON, any name fits a text column. */
export const quoted = (name: string): string => JSON.stringify(name);

const roleMember = (role: string): string => `role:${quoted(role)}`;
const subjectMember = (sub: string): string => `sub:${quoted(sub)}`;

/** The members that a caller counts as. A role decides nothing unless a person holds it. */
export const membersOf = ({ sub, roles, human }: Caller): string[] => [
  subjectMember(sub),
  ...(human ? roles.map(roleMember) : []),
];

/** Someone is barred only if every audience with this role and these claims bars them. */
const barredByBoth = (known: readonly string[] | null | undefined, barred: string[]): string[] =>
  known ? barred.filter((sub) => known.includes(sub)) : barred;

/** A run, with the values that its deciders' rows repeat from its own row. */
export interface FiledRun {
  readonly run: Run;
  readonly columns: FilingColumns;
}

/** Who may see the run (as `canSee` says) and who can move now, as rows that lists can search. */
function decidersOf(route: RouteRef, { run, columns }: FiledRun): Map<string, DeciderRow> {
  const { group_id, due_at } = columns;
  const route_id = toKey(route);
  const rows = new Map<string, DeciderRow>();
  const add = (member: string, needs: readonly string[], bars: readonly string[]): DeciderRow => {
    const claims = needs.map(quoted).sort();
    const audience = audienceKey(route, member, claims);
    const known = rows.get(audience);
    const barred = barredByBoth(known?.barred, bars.map(quoted));
    const row = { run_id: run.id, audience, route_id, member, claims, status: run.status, barred };
    const merged = { ...row, group_id, due_at, barred_now: known?.barred_now ?? null };
    rows.set(audience, merged);
    return merged;
  };
  // Lists find the run in another way already, so a row that is only for the inbox has no status.
  const addToInbox = (sub: string): void => {
    const member = subjectMember(sub);
    const status = rows.has(audienceKey(route, member, [])) ? run.status : '';
    Object.assign(add(member, [], []), { status, barred_now: [] });
  };

  for (const { roles, claims, barred } of new Set(run.audiences)) {
    for (const role of roles) add(roleMember(role), claims, barred);
  }
  for (const sub of new Set(run.moves.map(({ by }) => by))) {
    if (sub !== run.initiator || run.private) add(subjectMember(sub), [], []);
  }
  const claimant = decisionOf(run)?.claim;
  if (claimant !== undefined) {
    addToInbox(claimant);
    return rows;
  }
  for (const { roles, claims, barred } of awaitedAudiences(run)) {
    for (const role of roles) {
      const row = add(roleMember(role), claims, barred);
      row.barred_now = barredByBoth(row.barred_now, barred.map(quoted));
    }
  }
  if (awaitsInitiator(run)) addToInbox(run.initiator);
  return rows;
}

export function changedDeciders(
  route: RouteRef,
  before: FiledRun | undefined,
  after: FiledRun,
): DeciderRow[] {
  const isSame =
    before?.columns.group_id === after.columns.group_id &&
    before.columns.due_at === after.columns.due_at &&
    before.run.wait === after.run.wait &&
    before.run.audiences === after.run.audiences &&
    before.run.moves === after.run.moves;
  if (isSame) return [];
  const stored = before ? decidersOf(route, before) : new Map<string, DeciderRow>();
  const rows = decidersOf(route, after);
  for (const [audience, row] of stored) {
    if (!rows.has(audience)) rows.set(audience, { ...row, barred_now: null });
  }
  return [...rows.values()].filter(
    (row) => JSON.stringify(row) !== JSON.stringify(stored.get(row.audience)),
  );
}
