import { RunStatus, type RunSummary } from '@interlock/api';
import { type Caller, oversees } from '@interlock/interpreter';
import { fromKey, type Namespace, toKey } from '@interlock/namespaces';
import { Inject, Injectable } from '@nestjs/common';
import { Database } from '../database/database';
import { membersOf, quoted } from './deciders';
import type { RunRow } from './run-row';
import { inNamespace } from './scope';

const LAST_ID = 'ffffffff-ffff-ffff-ffff-ffffffffffff';

export interface RunFilter {
  readonly routeId?: string;
  readonly statuses?: readonly RunStatus[];
  readonly session?: string;
  /** Only runs in which the caller can move now. */
  readonly awaiting?: boolean;
  /** Only runs older than this one. */
  readonly before?: string;
  readonly limit: number;
}

export interface SummaryRow {
  id: string;
  route_id: string;
  route_version: number;
  plan_digest: string;
  status: RunStatus;
  state: string;
  reason: string | null;
  initiator: string;
  session_id: string | null;
  parent_id: string | null;
  created_at: Date;
  updated_at: Date;
  erased_at: Date | null;
  remains: string | null;
}

const COLUMNS = `id, route_id, route_version, plan_digest, status, state, reason, initiator,
  session_id, parent_id, created_at, updated_at, erased_at, remains`;

export const summaryOf = (row: SummaryRow): RunSummary => ({
  run_id: row.id,
  route_id: fromKey(row.route_id).id,
  route_version: row.route_version,
  plan_digest: row.plan_digest,
  status: row.status,
  state: row.state,
  initiator: row.initiator,
  session_id: row.session_id ?? undefined,
  parent_run_id: row.parent_id ?? undefined,
  created_at: row.created_at.toISOString(),
  updated_at: row.updated_at.toISOString(),
  erased: row.erased_at ? true : undefined,
});

/** Numbers a statement's parameters as its text is built, and writes the SQL conditions on the caller. */
class Statement {
  readonly values: unknown[] = [];

  constructor(private readonly caller: Caller) {}

  bind(value: unknown, type = 'text'): string {
    return `$${this.values.push(value)}::${type}`;
  }

  /** Over `audiences a`. */
  callerBelongs(): string {
    const members = this.bind(membersOf(this.caller), 'text[]');
    const claims = this.bind(this.caller.claims.map(quoted), 'text[]');
    return `a.member = ANY(${members}) AND a.claims <@ ${claims}`;
  }

  /** Over `deciders d`. */
  callerIsNot(column: 'barred' | 'barred_now'): string {
    return `d.${column} IS NOT NULL AND ${this.bind(quoted(this.caller.sub))} <> ALL(d.${column})`;
  }

  /** Over `runs r`. */
  callerDecides(column: 'barred' | 'barred_now'): string {
    return `EXISTS (
      SELECT FROM runtime.deciders d JOIN runtime.audiences a ON a.id = d.audience
      WHERE d.run_id = r.id AND ${this.callerBelongs()} AND ${this.callerIsNot(column)} OFFSET 0)`;
  }

  callerSees(): string {
    if (oversees(this.caller)) return 'true';
    return `(r.initiator = ${this.bind(this.caller.sub)} OR ${this.callerDecides('barred')})`;
  }
}

@Injectable()
export class RunSummaries {
  constructor(@Inject(Database) private readonly db: Database) {}

  /** With a caller, returns nothing for a run that they may not see. */
  async of({ id }: RunRow, caller?: Caller): Promise<SummaryRow | undefined> {
    const statement = caller && new Statement(caller);
    const visible = statement?.callerSees() ?? 'true';
    const values = [...(statement?.values ?? []), id];
    const sql = `SELECT ${COLUMNS} FROM runtime.runs r WHERE ${visible} AND id = $${values.length}`;
    return (await this.db.query<SummaryRow>(sql, values))[0];
  }

  /**
   * Newest first. Each source of runs is a range of one index, read for one page at most, and the
   * ranges are merged, so the cost does not depend on how many runs the namespace has.
   */
  list(namespace: Namespace, caller: Caller, filter: RunFilter): Promise<SummaryRow[]> {
    const {
      routeId,
      session,
      awaiting,
      statuses = RunStatus.options,
      before = LAST_ID,
      limit,
    } = filter;
    if (awaiting && !statuses.includes('waiting')) return Promise.resolve([]);
    const statement = new Statement(caller);
    const cursor = statement.bind(before, 'uuid');
    const onRoute = (table: string): string =>
      routeId === undefined
        ? inNamespace(`${table}.route_id`, namespace)
        : `${table}.route_id = ${statement.bind(toKey({ namespace, id: routeId }))}`;
    const eachStatus = (): string => `unnest(${statement.bind(statuses, 'text[]')}) s(status)`;
    // The status is compared as a range. With an equality, the planner may scan the primary key and filter.
    const page = (table: string, id: string): string => `
    ${table}.status >= s.status AND (${table}.status, ${table}.${id}) < (s.status, ${cursor})
    ORDER BY ${table}.status DESC, ${table}.${id} DESC LIMIT ${limit}`;
    const runsWhere = (condition: string): string => `
    SELECT found.id FROM ${eachStatus()}, LATERAL (
      SELECT id FROM runtime.runs r WHERE ${condition} AND ${onRoute('r')} AND ${page('r', 'id')}
    ) found`;
    const decided = (from: string, condition: string): string => `
    SELECT found.run_id AS id FROM ${from}, LATERAL (
      SELECT run_id FROM runtime.deciders d WHERE d.audience = a.id AND ${condition}
    ) found WHERE ${statement.callerBelongs()} AND ${onRoute('a')}`;

    let ids: string;
    if (session !== undefined) {
      const visible = awaiting ? statement.callerDecides('barred_now') : statement.callerSees();
      ids = runsWhere(`r.session_id = ${statement.bind(session)} AND ${visible}`);
    } else if (awaiting) {
      const newest = `d.run_id < ${cursor} ORDER BY d.run_id DESC LIMIT ${limit}`;
      ids = decided('runtime.audiences a', `${statement.callerIsNot('barred_now')} AND ${newest}`);
    } else if (oversees(caller)) {
      ids = runsWhere('true');
    } else {
      const seen = `${statement.callerIsNot('barred')} AND ${page('d', 'run_id')}`;
      ids = `${runsWhere(`r.initiator = ${statement.bind(caller.sub)}`)}
      UNION ALL ${decided(`runtime.audiences a, ${eachStatus()}`, seen)}`;
    }
    const sql = `
    SELECT ${COLUMNS} FROM runtime.runs
    WHERE id = ANY(ARRAY(SELECT DISTINCT id FROM (${ids}) ids ORDER BY id DESC LIMIT ${limit}))
    ORDER BY id DESC`;
    return this.db.query<SummaryRow>(sql, statement.values);
  }
}
