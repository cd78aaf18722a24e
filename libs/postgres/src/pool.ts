import { Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';

const SET_SESSION = 'SELECT set_config(key, value, false) FROM json_each_text($1)';

const ignore = (): void => {};

export interface PoolOptions extends pg.PoolConfig {
  /** Session settings for each new connection, such as `{ jit: 'off' }`. */
  session?: Record<string, string>;
}

/** A pool that survives a Postgres restart: broken connections are dropped, and new ones opened. */
export function openPool(url: string, { session, ...options }: PoolOptions = {}): pg.Pool {
  const pool = new pg.Pool({
    connectionString: url,
    fallback_application_name: 'interlock',
    connectionTimeoutMillis: 10_000,
    idleTimeoutMillis: 60_000,
    query_timeout: 60_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    // Session settings are set by a query, because connection poolers refuse start-up options.
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- pg-pool awaits this hook
    onConnect: session && ((client) => client.query(SET_SESSION, [session])),
    ...options,
  });
  // An error event with no listener ends the process. The query that it broke is rejected anyway.
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  return pool;
}

/** Queries with every table qualified by the service's own schema. Raw SQL must name it itself. */
export function queriesIn<Tables>(schema: string, pool: pg.Pool): Kysely<Tables> {
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) }).withSchema(schema);
}
