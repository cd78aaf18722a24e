import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Failure, wakeAt } from '@interlock/interpreter';
import { log, ServiceError } from '@interlock/service';
import type { Claim } from '../queue/holdings';
import { leaveJob } from '../queue/leave-job';
import { isPassing } from '../store/database';
import { NotUnderstood } from '../store/not-understood';
import { type Custody, fence, type Position, reserveCommit } from '../store/run-row';
import { agendaOf, isBusy, unclaimed } from './agenda';
import { startChildren } from './children';
import { Draft } from './draft';
import type { Engine } from './engine';
import { Hold, isClaimedBy } from './hold';
import type { Snapshot } from './snapshot';

const RETRY_MS = 250;
const GIVE_WAY_MS = 10;

const BROKE_DOWN: Failure = {
  code: 'RUN_PARKED',
  message: 'The runtime could not drive this run; its log has the cause.',
};

/** Adds events to a draft, or throws a refusal. It runs again if another commit comes first. */
export type Command = (draft: Draft) => void | Promise<void>;

/**
 * Makes every change to one run on this replica, one at a time. While it holds the run's job it
 * also sends the run's calls. Without the job it only applies commands, for the holder to act on.
 */
export class Driver {
  snapshot?: Snapshot;
  private hold?: Hold;
  private isStale = true;
  private isWoken = false;
  private tasks = 0;
  private tail: Promise<unknown> = Promise.resolve();

  constructor(
    readonly runId: string,
    private readonly engine: Engine,
  ) {}

  get claim(): Claim | undefined {
    return this.hold?.claim;
  }

  /** Commits a new run. Gives nothing if its idempotency key or its session's turn is taken. */
  begin(draft: Draft): Promise<Snapshot | undefined> {
    this.isStale = false;
    return this.serially(async () => ((await this.commit(draft)) ? this.snapshot : undefined));
  }

  /** A command that `cancels` comes before today's rules, which might ask people to decide anew. */
  submit(command: Command, { cancels = false } = {}): Promise<Snapshot> {
    return this.serially(async () => {
      for (;;) {
        const draft = new Draft(await this.refresh());
        // What is overdue is committed first, so that it stands even if the command is refused.
        const isOverdue = (!cancels && rebuild(draft)) || fireTimer(draft);
        if (!isOverdue) await command(draft);
        if (draft.base.row.sealed && draft.links.length > 0) {
          throw new ServiceError('INVALID_MOVE', 'Notes that this run relied on have been erased.');
        }
        const landed = await this.commit(draft);
        if (landed && !isOverdue) return this.snapshot ?? draft.base;
        // A busy holder commits without pause, and would win every race against a cancel.
        const isHeldElsewhere = !draft.yields && draft.base.row.attempt !== null;
        if (!landed && isHeldElsewhere) await reserveCommit(this.engine.db, this.runId);
      }
    });
  }

  /** Takes the run up under a fetched job. False if that job no longer stands for the run. */
  adopt(claim: Claim, fault?: Failure): Promise<boolean> {
    return this.serially(async () => {
      // A run that was queued here needs no reading: the first commit shows whether it has changed.
      const known = this.snapshot ?? this.engine.reader.cached(this.runId);
      const isKnown = !this.hold && known?.row.job === claim.id && claim.retryCount === 0;
      const snapshot = (this.snapshot = isKnown ? known : await this.refresh());
      this.isStale = false;
      if (this.hold || !isClaimedBy(snapshot.row, claim)) return false;
      this.take(claim, snapshot).fault = fault;
      this.wake();
      return true;
    });
  }

  /** This replica fetched a job that it had missed heartbeats for. Its calls in flight stand. */
  renew(retryCount: number): Promise<boolean> {
    return this.serially(async () => {
      await this.refresh();
      const { claim } = this;
      if (!claim || (await fence(this.engine.db, this.runId, claim.id, retryCount)) === undefined) {
        return false;
      }
      claim.retryCount = retryCount;
      this.catchUp();
      return true;
    });
  }

  /** Catches up if another replica has changed the run or taken it. */
  compare({ revision, job, attempt }: Position): void {
    const row = this.snapshot?.row;
    if (row?.revision !== revision || row.job !== job || row.attempt !== attempt) this.catchUp();
  }

  abortCalls(): void {
    void this.serially(() => Promise.resolve(this.hold?.calls.abort()));
  }

  wake(): void {
    if (this.isWoken || !this.hold) return;
    this.isWoken = true;
    void this.serially(async () => {
      this.isWoken = false;
      try {
        await this.step();
      } catch (error) {
        this.recover(error);
      }
    });
  }

  private catchUp(): void {
    this.isStale = true;
    this.wake();
  }

  private async step(): Promise<void> {
    for (let lost = 0; this.hold; lost++) {
      if (lost > 1) await sleep(GIVE_WAY_MS);
      const snapshot = this.isStale || !this.snapshot ? await this.refresh() : this.snapshot;
      if (this.hold && (await this.commit(new Draft(snapshot)))) return;
    }
  }

  private recover(error: unknown): void {
    const { hold } = this;
    if (!hold) return;
    this.isStale = true;
    if (isPassing(error)) return void setTimeout(() => this.wake(), RETRY_MS);
    if (error instanceof NotUnderstood) {
      this.letGo();
      this.snapshot = undefined;
      return void leaveJob(this.engine.db, hold.claim, this.runId, error);
    }
    log.error({ err: error, run_id: this.runId }, 'a run could not be driven');
    // If even parking fails, the job is left to expire, and counts as a crash.
    if (hold.fault) return this.letGo();
    hold.fault = BROKE_DOWN;
    this.wake();
  }

  private async refresh(): Promise<Snapshot> {
    const began = performance.now();
    this.isStale = false;
    const snapshot = await this.engine.reader.read(this.runId, this.snapshot).catch((error) => {
      this.isStale = true;
      throw error;
    });
    if (this.hold && snapshot && isClaimedBy(snapshot.row, this.hold.claim)) {
      this.hold.claim.confirmedAt = began;
      if (snapshot.row.revision !== this.snapshot?.row.revision) this.wake();
    } else if (this.hold) {
      log.warn({ run_id: this.runId }, 'another replica has taken a run over');
      this.engine.discard(this.hold.claim);
      this.letGo();
    }
    if (!snapshot) throw new ServiceError('NOT_FOUND', 'There is no such run.');
    this.engine.lookout.publish(snapshot);
    return (this.snapshot = snapshot);
  }

  /** Completes a draft with all that can be done now, and stores it. False if it lost a race. */
  private async commit(draft: Draft): Promise<boolean> {
    const wasHeld = this.hold !== undefined;
    draft.yields = wasHeld;
    let landed = false;
    try {
      const custody = await this.complete(draft);
      const began = performance.now();
      const snapshot = await this.engine.store(draft, custody);
      if (!snapshot) return false;
      landed = true;
      this.snapshot = snapshot;
      if (this.hold && snapshot !== draft.base) this.hold.claim.confirmedAt = began;
      if (this.hold && !isClaimedBy(custody, this.hold.claim)) this.letGo();
      // After a freeze or an outage, look before sending what the commit announced.
      while (this.hold && !this.hold.isHeld()) await this.confirm();
      if (this.hold) this.engine.holdings.resize(this.hold.claim, snapshot.bytes);
      this.hold?.follow(snapshot, draft.at, !this.engine.isDraining);
      return true;
    } finally {
      if (!landed) {
        this.isStale = true;
        if (wasHeld) this.hold?.calls.releaseUncommitted(draft.base.run);
        else this.letGo();
      }
    }
  }

  private async confirm(): Promise<void> {
    try {
      await this.refresh();
    } catch (error) {
      if (!isPassing(error)) throw error;
      await sleep(RETRY_MS);
    }
  }

  private async complete(draft: Draft): Promise<Custody> {
    const { row } = draft.base;
    const { at } = draft;
    if (row.sealed || (!this.hold && row.attempt !== null)) return row;
    if (this.hold?.fault) {
      draft.apply({ type: 'worker_lost', at });
      draft.apply({ type: 'parked', at, failure: this.hold.fault });
      return unclaimed(agendaOf(draft.run), at);
    }
    rebuild(draft);
    this.hold?.calls.recordOutcomes(draft);
    fireTimer(draft);
    if (!this.hold && isBusy(agendaOf(draft.run), at) && this.engine.mayTake(draft.route)) {
      const { route, bytes } = draft;
      const claim = { id: randomUUID(), retryCount: 0, route, bytes, confirmedAt: 0 };
      this.engine.holdings.add(claim);
      // A run that was parked unread still has the calls that were lost with its last holder.
      this.take(claim, draft.base).calls.recordOutcomes(draft);
    }
    const { hold } = this;
    if (!hold) return unclaimed(agendaOf(draft.run), at, row);
    if (!this.engine.isDraining) {
      // A child's row is stored on the condition of its parent's, which must therefore exist.
      if (!draft.birth) await startChildren(draft, this.engine);
      hold.calls.recordSends(draft);
    }
    const agenda = agendaOf(draft.run);
    const keeps = this.engine.isDraining ? agenda.hasCallInFlight : isBusy(agenda, at);
    return keeps ? hold.custody : unclaimed(agenda, at);
  }

  private take(claim: Claim, { row }: Snapshot): Hold {
    return (this.hold = new Hold(claim, row, this.engine.executors, () => this.wake()));
  }

  private letGo(): void {
    const { hold } = this;
    if (!hold) return;
    this.hold = undefined;
    hold.end();
    this.engine.holdings.drop(hold.claim);
  }

  private serially<T>(task: () => Promise<T>): Promise<T> {
    this.tasks += 1;
    const result = this.tail.then(task);
    const finish = (): void => {
      if (--this.tasks === 0 && !this.hold) this.engine.retire(this);
    };
    this.tail = result.then(finish, finish);
    return result;
  }
}

/** Lets today's rules look at a run that an earlier release has left unfinished. */
const rebuild = (draft: Draft): boolean =>
  draft.run.stale === true && draft.apply({ type: 'rebuilt', at: draft.at }).kind === 'advanced';

/** A deadline that has passed comes first, however late its job is. */
function fireTimer(draft: Draft): boolean {
  const isDue = (wakeAt(draft.run) ?? Infinity) <= draft.at;
  return isDue && draft.apply({ type: 'timer_fired', at: draft.at }).kind === 'advanced';
}
