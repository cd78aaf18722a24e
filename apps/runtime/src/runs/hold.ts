import { effectsOf, type Failure } from '@interlock/interpreter';
import { inSpan } from '@interlock/service';
import { type Context, context } from '@opentelemetry/api';
import type { Executors } from '../executors';
import type { Claim } from '../queue/holdings';
import { HEARTBEAT_SECONDS } from '../queue/queues';
import type { Custody, RunRow } from '../store/run-row';
import { type CallOwner, OpenCalls } from './open-calls';
import type { Snapshot } from './snapshot';

/** For this long after a confirmation, no other replica can have waited out the heartbeat. */
const SURE_MS = (HEARTBEAT_SECONDS - 2) * 1000;
const LONGEST_TIMER_MS = 3_600_000;

/** A job's first attempt is written to its run only with the first commit under it. */
export const isClaimedBy = ({ job, attempt }: Custody, claim: Claim): boolean =>
  job === claim.id && (attempt ?? 0) === claim.retryCount;

/** What lasts only while this replica holds a run's job: its calls, its alarm and its span. */
export class Hold implements CallOwner {
  readonly runId: string;
  readonly calls: OpenCalls;
  trace: Context | undefined;
  /** Set when the run is to be parked instead of driven. */
  fault?: Failure;
  private alarm?: NodeJS.Timeout;
  private alarmAt?: number;
  private endSpan?: () => void;

  constructor(
    readonly claim: Claim,
    { id, trace }: RunRow,
    executors: Executors,
    readonly wake: () => void,
  ) {
    this.runId = id;
    this.calls = new OpenCalls(executors, this);
    const attributes = { 'interlock.run_id': id, 'interlock.route_id': claim.route };
    void inSpan(`run ${claim.route}`, { parent: trace ?? undefined, attributes }, async (span) => {
      this.trace = span && context.active();
      if (span) await new Promise<void>((resolve) => (this.endSpan = resolve));
    });
  }

  get custody(): Custody {
    return { job: this.claim.id, attempt: this.claim.retryCount, wakeAt: null };
  }

  isHeld(): boolean {
    return performance.now() - this.claim.confirmedAt < SURE_MS;
  }

  /** Acts on a run that was committed at `at`, and sets the alarm for what is not yet due. */
  follow({ run }: Snapshot, at: number, maySend: boolean): void {
    this.calls.follow(run, at, maySend);
    let due = Infinity;
    for (const effect of effectsOf(run)) {
      if (effect.kind === 'wake') due = Math.min(due, effect.at);
      if (!maySend || (effect.kind !== 'send' && effect.kind !== 'start_child')) continue;
      // A call that is due already is waiting for a slot, and is woken by that.
      const { notBefore = 0 } = effect.call;
      if (notBefore > at || effect.kind === 'start_child') due = Math.min(due, notBefore);
    }
    if (due !== this.alarmAt) this.setAlarm(due);
  }

  end(): void {
    clearTimeout(this.alarm);
    this.calls.abort();
    this.endSpan?.();
  }

  private setAlarm(due: number): void {
    clearTimeout(this.alarm);
    this.alarmAt = due;
    if (due === Infinity) return;
    const ring = (): void => {
      this.alarmAt = undefined;
      this.wake();
    };
    this.alarm = setTimeout(ring, Math.min(Math.max(due - Date.now(), 0), LONGEST_TIMER_MS));
  }
}
