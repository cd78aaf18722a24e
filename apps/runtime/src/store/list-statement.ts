// A list is read from ranges of indexes, each for one page at most, and the ranges are merged. So its
// cost does not depend on how many runs the namespace has.
import { CallerConditions, INITIATOR } from './caller-conditions';
import { searchTerm } from './filing';
import { ListRanges, type Ranges, rowByRow } from './list-ranges';
import { binder, type ListQuery, runCondition } from './run-filter';
import { FIRST_ID, firstIdAt, LAST_ID } from './run-ids';
import { namespacePrefix } from './scope';
import { periodOf } from './search-schema';

/** Release 0.1.0 made a run's id a moment before or after it took the time of the start. */
const ID_DRIFT_MS = 5000;
const LAST_CHARACTER = '\u{10ffff}';

const SUMMARY = `r.id, route_id, route_version, plan_digest, status, state, reason,
  ${INITIATOR} AS initiator, initiator_name, session_id, parent_id, created_at, updated_at, erased_at, remains, error_code, warned, keys`;

/** Builds the text of one statement, and collects its parameters. */
export class ListStatement {
  readonly values: unknown[] = [];
  private readonly bind = binder(this.values);
  private readonly caller: CallerConditions;

  constructor(private readonly query: ListQuery) {
    this.caller = new CallerConditions(query.caller, this.bind);
  }

  /** The summaries of a page. */
  page(): string {
    return this.summaries(`r.id = ANY(ARRAY(${this.ids()}))`);
  }

  /** The summaries of those of these runs that belong in the list. */
  pageAmong(ids: readonly string[]): string {
    const isWanted = rowByRow(`${this.matches()} AND ${this.isListed()} AND ${this.position()}`);
    return this.summaries(`r.id = ANY(${this.bind(ids, 'uuid[]')}) AND ${isWanted}`);
  }

  /** The ids of a page. */
  ids(): string {
    const { limit } = this.query;
    const order = this.order('due', 'id');
    const found = new ListRanges(this.query, this.bind).all().map((ranges) => this.read(ranges));
    return `SELECT id FROM (
      SELECT DISTINCT id, due FROM (${found.join(' UNION ALL ')}) found ORDER BY ${order} LIMIT ${limit}
    ) page ORDER BY ${order}`;
  }

  /** The newest runs with a key that starts with the text, whoever may see them. One can come twice. */
  idsByKey(q: string): string {
    const { namespace, limit } = this.query;
    const term = searchTerm(q);
    const [lowest, highest] = this.idBounds();
    const keys = `runtime.run_keys WHERE namespace = '${namespacePrefix(namespace)}'`;
    return `
      SELECT found.run_id AS id FROM generate_series(
        least((SELECT coalesce(max(period), 0) FROM ${keys}), ${periodOf(`nullif(${highest}, '${LAST_ID}')`)}),
        greatest((SELECT coalesce(min(period), 1) FROM ${keys}), ${periodOf(lowest)}), -1
      ) each(number), LATERAL (
        SELECT run_id FROM ${keys} AND period = each.number
          AND term >= ${this.bind(term)} AND term < ${this.bind(term + LAST_CHARACTER)}
          AND ${this.withinIds('run_id')}
        ORDER BY run_id DESC LIMIT ${limit}
      ) found LIMIT ${limit}`;
  }

  private summaries(condition: string): string {
    return `SELECT ${SUMMARY}, ${this.caller.deadline()} AS deadline FROM runtime.runs r
      WHERE ${condition} ORDER BY ${this.order('deadline', 'r.id')} LIMIT ${this.query.limit}`;
  }

  private order(deadline: string, id: string): string {
    return this.query.hasDeadline ? `${deadline}, ${id}` : `${id} DESC`;
  }

  private matches(): string {
    return runCondition(this.query.namespace, this.query, this.values);
  }

  private isListed(): string {
    return this.query.awaiting ? this.caller.decides('barred_now') : this.caller.sees();
  }

  /** Over `runs r`: it is in the part of the list that is being read. */
  private position(): string {
    const { hasDeadline } = this.query;
    if (hasDeadline === undefined) return 'true';
    const deadline = this.caller.deadline();
    return hasDeadline ? this.follows(deadline, 'r.id') : `${deadline} IS NULL`;
  }

  private follows(deadline: string, id: string): string {
    const { after = { deadline: -Infinity, id: FIRST_ID } } = this.query;
    const last = `${this.bind(after.deadline, 'float8')}, ${this.bind(after.id, 'uuid')}`;
    return `${deadline} IS NOT NULL AND (${deadline}, ${id}) > (${last})`;
  }

  private idBounds(): [lowest: string, highest: string] {
    const { since, until, before = LAST_ID, idRange = [FIRST_ID, LAST_ID] } = this.query;
    const lows = [idRange[0], since === undefined ? FIRST_ID : firstIdAt(since - ID_DRIFT_MS)];
    const highs = [
      idRange[1],
      before,
      until === undefined ? LAST_ID : firstIdAt(until + ID_DRIFT_MS),
    ];
    return [this.bind(lows.sort().at(-1), 'uuid'), this.bind(highs.sort()[0], 'uuid')];
  }

  private withinIds(id: string): string {
    const { before } = this.query;
    const [lowest, highest] = this.idBounds();
    const range = `${id} BETWEEN ${lowest} AND ${highest}`;
    return before ? `${range} AND ${id} <> ${this.bind(before, 'uuid')}` : range;
  }

  /** The ranges are ranked by their first run. The one in the last place can add only that run to the page. */
  private read(ranges: Ranges): string {
    const { limit } = this.query;
    const range = this.range(ranges);
    if (!ranges.ofGroups) {
      return `SELECT found.* FROM (${ranges.each}) o, LATERAL (${range} LIMIT ${limit}) found`;
    }
    return `
      SELECT found.* FROM (
        SELECT o.*, dense_rank() OVER (ORDER BY ${this.order('head.due', 'head.id')}) AS place
        FROM (${ranges.each}) o, LATERAL (${range} LIMIT 1) head
      ) o, LATERAL (${range} LIMIT greatest(0, ${limit} + 1 - o.place)) found`;
  }

  /** The first column is compared with a list. With an equality, the planner may scan the primary key and filter. */
  private range(ranges: Ranges): string {
    const { table, first, where, isUnsifted } = ranges;
    const { since, until, state, q, hasDeadline } = this.query;
    const [alias, id] = table === 'runs' ? ['r', 'r.id'] : ['d', 'd.run_id'];
    const conditions = first ? [`${first[0]} = ANY(ARRAY[${first[1]}])`, where] : [where];
    const ofRun = isUnsifted ? [this.isListed()] : [];
    if (isUnsifted || [since, until, state, q].some((value) => value !== undefined))
      ofRun.push(this.matches());
    if (hasDeadline === false) ofRun.push(this.position());
    if (ofRun.length > 0) {
      const isWanted = rowByRow(ofRun.join(' AND '));
      conditions.push(
        table === 'runs'
          ? isWanted
          : `(SELECT ${isWanted} FROM runtime.runs r WHERE r.id = d.run_id)`,
      );
    }
    const from = `FROM runtime.${table} ${alias} WHERE ${conditions.join(' AND ')}`;
    if (!hasDeadline) {
      return `SELECT ${id} AS id, 0 AS due ${from} AND ${this.withinIds(id)}
        ORDER BY ${first ? `${first[0]} DESC,` : ''} ${id} DESC`;
    }
    if (isUnsifted) {
      return `SELECT * FROM (SELECT id, ${this.caller.deadline()} AS due ${from} OFFSET 0) unsorted
        WHERE ${this.follows('due', 'id')} ORDER BY due, id`;
    }
    return `SELECT ${id} AS id, ${alias}.due_at AS due ${from} AND ${this.follows(`${alias}.due_at`, id)}
      ORDER BY ${first ? `${first[0]},` : ''} due, ${id}`;
  }
}
