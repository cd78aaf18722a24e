import type { DevStack } from '@interlock/dev-stack';
import type pg from 'pg';
import type { Lab } from './lab';
import { GOAL } from './routes';

const BATCH = 50_000;

/** Copies of a run have older ids than any real one, in the order of their numbers. */
const ID = `(lpad(to_hex(n), 12, '0') || '7000' || left(md5(n::text), 16))::uuid`;
const JOB = `md5('job' || n)::uuid`;
const renamed = (column: string): string => `replace(${column}::text, $1::text, copy_id::text)`;

/** A real run, and how many copies to make of it. */
export interface Original {
  readonly runId: string;
  readonly count: number;
  /** The signal that it waits for, with its own id as the key. */
  readonly signal?: string;
}

/** As the runtime hashes a signal's name and key. If that changes, no signal wakes a copy. */
const topicOf = (signal = ''): string =>
  `sha256(convert_to('["default","${signal}","' || copy_id || '"]', 'UTF8'))`;

type Table = [table: string, where: string, changed: Record<string, string>];

/** Each table that holds part of a run: which rows are the run's, and what differs in a copy. */
const tablesOf = ({ signal }: Original): Table[] => [
  [
    'runtime.runs',
    'id = $1::uuid',
    {
      id: 'copy_id',
      start_key: 'sha256(n::text::bytea)',
      job: `CASE WHEN job IS NOT NULL THEN ${JOB} END`,
    },
  ],
  [
    'runtime.events',
    'run_id = $1::uuid',
    {
      run_id: 'copy_id',
      facts: renamed('facts'),
      payload: renamed('payload'),
      changes: renamed('changes'),
    },
  ],
  ['runtime.subscriptions', 'run_id = $1::uuid', { run_id: 'copy_id', topic: topicOf(signal) }],
  ['runtime.deciders', 'run_id = $1::uuid', { run_id: 'copy_id' }],
  [
    'runtime_jobs.job',
    'id = (SELECT job FROM runtime.runs WHERE id = $1::uuid)',
    { id: JOB, data: `${renamed('data')}::jsonb` },
  ],
];

async function copyRun(
  db: pg.Client,
  original: Original,
  first: number,
  last: number,
): Promise<void> {
  for (const [table, where, changed] of tablesOf(original)) {
    const { rows } = await db.query<{ name: string }>(
      `SELECT attname AS name FROM pg_attribute
       WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''`,
      [table],
    );
    const columns = rows.map(({ name }) => name);
    await db.query(
      `WITH original AS MATERIALIZED (SELECT * FROM ${table} WHERE ${where})
       INSERT INTO ${table} (${columns.join()})
       SELECT ${columns.map((name) => changed[name] ?? name).join()}
       FROM (SELECT n, ${ID} AS copy_id FROM generate_series($2::int, $3::int) n OFFSET 0) copies,
         original`,
      [original.runId, first, last],
    );
  }
}

/** A copy has all of the original's rows, with its own id in them. Its hashes are the original's. */
export async function copyRuns(
  lab: Lab,
  stack: DevStack,
  originals: readonly Original[],
): Promise<void> {
  const [db, other] = [
    await lab.database(stack.databaseUrl),
    await lab.database(stack.databaseUrl),
  ];
  const batches: [original: Original, first: number, last: number][] = [];
  // No earlier copy has a number above the count of runs.
  const { rows } = await db.query<{ runs: number }>(
    'SELECT count(*)::int AS runs FROM runtime.runs',
  );
  let next = (rows[0]?.runs ?? 0) + 1;
  for (const original of originals) {
    for (let left = Math.round(original.count); left > 0; left -= BATCH) {
      batches.push([original, next, (next += Math.min(left, BATCH)) - 1]);
    }
  }

  await Promise.all(
    [db, other].map(async (client) => {
      for (let batch = batches.shift(); batch; batch = batches.shift()) {
        await copyRun(client, ...batch);
      }
    }),
  );
  // A store that had grown over months would have been vacuumed and written out long ago.
  await db.query('VACUUM ANALYZE');
  await db.query('CHECKPOINT');
}

/** Fills a store with copies of two real runs: one that has completed, and one that waits at a gate. */
export async function fillStore(
  lab: Lab,
  stack: DevStack,
  { ended, waiting }: { ended: number; waiting: number },
): Promise<void> {
  const teller = await lab.as(stack);
  await copyRuns(lab, stack, [
    { runId: (await teller.start('refund')).run_id, count: ended },
    { runId: (await teller.start('gated', GOAL, 'waiting')).run_id, count: waiting },
  ]);
}
