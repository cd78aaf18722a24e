import { isOutage } from '@interlock/postgres';
import type pg from 'pg';

/** SQLSTATEs: a serialization failure, a deadlock, a timeout, or a full disk or memory. */
const TRANSIENT_STATES = /^(40001|40P01|55P03|57014|53[12]00)$/;

/** Whether the same statement may succeed later. */
export const isTransient = (error: unknown): boolean =>
  isOutage(error) || TRANSIENT_STATES.test(String((error as pg.DatabaseError).code));

export const violates = (error: unknown, constraint: string): boolean =>
  (error as pg.DatabaseError).constraint === constraint;
