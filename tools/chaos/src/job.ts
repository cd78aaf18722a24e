import type { DecisionView, RunView } from '@interlock/api';
import { type Chance, pick } from './chance';
import type { Route } from './routes';

/** An approval, as the person who gave it saw it. */
export interface GivenApproval {
  readonly by: string;
  readonly at: number;
  readonly body: unknown;
}

/** A signal, as its sender saw it. A job's signals are numbered from 1. */
export interface SentSignal {
  readonly number: number;
  readonly sentAt: number;
  acknowledgedAt?: number;
  /** How often it was sent, under one idempotency key. */
  tries: number;
}

/** One piece of business, as those who asked for it saw it. */
export interface Job {
  readonly id: number;
  readonly route: Route;
  /** Set once a start was accepted. */
  runId?: string;
  /** Set once the run has ended. */
  status?: RunView['status'];
  /** What the run waited for when it was last seen waiting. */
  waitsFor?: DecisionView['reason'];
  readonly votes: GivenApproval[];
  readonly signals: SentSignal[];
  /** For a job that a schedule starts: when, and the runs that it started. */
  readonly tick?: { readonly at: number; readonly runIds: string[] };
  /** Set once a second approver has entered another amount. */
  disagreed?: boolean;
  repairs: number;
  settled: number;
  /** Why it could not be followed to its end. */
  trouble?: string;
}

const ROUTES = [
  'refund',
  'refund',
  'transfer',
  'transfer',
  'payroll',
  'closure',
  'payout',
  'batch',
  'dispute',
  'dispute',
  'appeals',
  'withdrawal',
  'settlement',
  'complaint',
] as const;

export const emptyJob = (id: number, route: Route): Job => ({
  id,
  route,
  votes: [],
  signals: [],
  repairs: 0,
  settled: 0,
});

export const newJob = (id: number, chance: Chance): Job =>
  emptyJob(id, pick<Route>(ROUTES, chance('route', id)));
