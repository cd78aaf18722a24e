import type { RunView } from '@interlock/api';
import { type Chance, pick } from './chance';
import type { Route } from './routes';

/** An approval, as the person who gave it saw it. */
export interface GivenApproval {
  readonly by: string;
  readonly at: number;
  readonly body: unknown;
}

/** One piece of business, as those who asked for it saw it. */
export interface Job {
  readonly id: number;
  readonly route: Route;
  /** Set once a start was accepted. */
  runId?: string;
  /** Set once the run has ended. */
  status?: RunView['status'];
  readonly votes: GivenApproval[];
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
] as const;

export const newJob = (id: number, chance: Chance): Job => ({
  id,
  route: pick<Route>(ROUTES, chance('route', id)),
  votes: [],
  repairs: 0,
  settled: 0,
});
