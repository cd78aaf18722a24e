import { HEARTBEAT_SECONDS, type JobAttempt } from '../job-queue';
import type { JobAssignment } from '../store/run-row';

/** For this long after a lease was confirmed, its heartbeat cannot have expired. */
const CERTAIN_MS = (HEARTBEAT_SECONDS - 2) * 1000;

/** This replica's right to drive a run: one attempt at the run's job, kept alive by heartbeats. */
export interface Lease extends JobAttempt {
  attempt: number;
  readonly routeKey: string;
  /** The size of the run's history. */
  bytes: number;
  /** `performance.now()` before the last statement which showed that the lease was still held. */
  confirmedAt: number;
}

/** A null attempt counts as 0, because a job's first attempt is recorded only by its first commit. */
export const isLeasedAs = ({ job, attempt }: JobAssignment, lease: Lease): boolean =>
  job === lease.jobId && (attempt ?? 0) === lease.attempt;

/** Whether no other replica can have taken the run over. */
export const isCertain = ({ confirmedAt }: Lease): boolean =>
  performance.now() - confirmedAt < CERTAIN_MS;
