import { hash } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import pg from 'pg';

/**
 * Sequential scans are off because a query plan that is made while a table is nearly empty would use
 * one, and would be kept while the table grows. Bitmap scans are off because only an index scan marks
 * the index entries of deleted jobs, which lets later scans skip them.
 */
export const SESSION_SETTINGS = { enable_seqscan: 'off', enable_bitmapscan: 'off', jit: 'off' };

/**
 * The runtime's connections. Every change is one statement and never an open transaction, so a
 * replica that freezes holds no lock that another needs.
 */
@Injectable()
export class Database {
  private readonly names = new Map<string, string>();

  constructor(@Inject(pg.Pool) private readonly pool: pg.Pool) {}

  async query<Row extends object>(text: string, values?: unknown[]): Promise<Row[]> {
    return (await this.pool.query<Row>(text, values)).rows;
  }

  /** For a statement of fixed text that is worth planning once. */
  async prepared<Row extends object>(text: string, values: unknown[]): Promise<Row[]> {
    let name = this.names.get(text);
    if (!name) this.names.set(text, (name = hash('sha1', text)));
    return (await this.pool.query<Row>({ name, text, values })).rows;
  }

  /** Returns the driver's whole result, which is a list of results if the text has several statements. */
  execute(text: string, values?: unknown[]): Promise<{ rows: unknown[] }> {
    return this.pool.query(text, values);
  }
}
