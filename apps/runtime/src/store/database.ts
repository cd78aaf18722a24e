import { hash } from 'node:crypto';
import { isOutage, openPool } from '@interlock/postgres';
import type pg from 'pg';

/** A `bytea` in the text form that Postgres reads. */
export const bytea = (hex: string): string => `\\x${hex}`;

/** A key of fixed size for any values, however long they are and whatever characters they hold. */
export const keyOf = (...values: readonly unknown[]): string =>
  bytea(hash('sha256', JSON.stringify(values)));

const DEADLOCK_OR_TIMEOUT = /^(40001|40P01|55P03|57014|53[12]00)$/;

/** Whether the same statement may succeed later. */
export const isPassing = (error: unknown): boolean =>
  isOutage(error) || DEADLOCK_OR_TIMEOUT.test(String((error as pg.DatabaseError).code));

export const violates = (error: unknown, constraint: string): boolean =>
  (error as pg.DatabaseError).constraint === constraint;

/**
 * The runtime's connections. Every change is one statement and never an open transaction, so a
 * replica that freezes holds no lock that another needs.
 */
export class Database {
  private readonly pool: pg.Pool;
  private readonly names = new Map<string, string>();

  constructor(url: string, size: number) {
    // A plan made while a table is nearly empty would scan it, and be kept while the table grows.
    // And unlike a bitmap scan, an index scan marks the dead jobs that it meets for later ones to skip.
    const session = { enable_seqscan: 'off', enable_bitmapscan: 'off', jit: 'off' };
    this.pool = openPool(url, { max: size, session });
  }

  async query<Row extends object>(text: string, values?: unknown[]): Promise<Row[]> {
    return (await this.pool.query<Row>(text, values)).rows;
  }

  /** For a statement of fixed text that is worth planning once. */
  async prepared<Row extends object>(text: string, values: unknown[]): Promise<Row[]> {
    let name = this.names.get(text);
    if (!name) this.names.set(text, (name = hash('sha1', text)));
    return (await this.pool.query<Row>({ name, text, values })).rows;
  }

  /** The form in which pg-boss takes a connection. */
  executeSql(text: string, values?: unknown[]): Promise<{ rows: unknown[] }> {
    return this.pool.query(text, values);
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}
