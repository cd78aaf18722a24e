import { MEMORY_BOUND } from '@interlock/interpreter';
import { fromKey, toKey } from '@interlock/namespaces';
import { Inject, Injectable } from '@nestjs/common';
import { Clock } from '../clock/clock';
import { UniqueKeys } from '../driver/unique-keys';
import { Holds, isStanding } from '../holds/holds';
import { RunReader } from '../runs/run-reader';
import { BEFORE_ALL_ENDS, DeletionStore, type OldFamily } from '../store/deletion-store';
import { PlanStore } from '../store/plan-store';
import { NEW_SCHEDULE, type ScheduleRef, ScheduleStore } from '../store/schedule-store';
import { ALL_NAMESPACES } from '../store/scope';
import { UnsupportedData } from '../store/unsupported-data';

const FAMILIES_AT_ONCE = 200;
/** Keeps a statement short where runs are long. A larger family still goes in one. */
const EVENTS_AT_ONCE = 10_000;
const LONGEST_CATCH_UP_MS = 30 * 86_400_000;

function scheduleOf({ route, initiator }: OldFamily): ScheduleRef | undefined {
  const [, id] = /^schedule:(.+)$/.exec(initiator) ?? [];
  return id === undefined ? undefined : { namespace: fromKey(route).namespace, id };
}

/** Goes through old runs, each with its descendants, and deletes those that nothing needs any more. */
@Injectable()
export class RunDeletion {
  /** A run that must stay is looked at again in the next sweep. */
  private cursor = BEFORE_ALL_ENDS;

  constructor(
    @Inject(Clock) private readonly clock: Clock,
    @Inject(DeletionStore) private readonly store: DeletionStore,
    @Inject(Holds) private readonly holds: Holds,
    @Inject(PlanStore) private readonly plans: PlanStore,
    @Inject(ScheduleStore) private readonly schedules: ScheduleStore,
    @Inject(RunReader) private readonly reader: RunReader,
    @Inject(UniqueKeys) private readonly uniqueKeys: UniqueKeys,
  ) {}

  async step(endedBefore: Date): Promise<{ runs: number; hasMore: boolean }> {
    const page = await this.store.readOld(endedBefore, this.cursor, FAMILIES_AT_ONCE);
    if (page.length > 0) await this.holds.check();
    const withOpenTicks = await this.findOpenTicks(page);
    const chosen: OldFamily[] = [];
    let events = 0;
    let reached: OldFamily | undefined;
    for (const family of page) {
      if (events >= EVENTS_AT_ONCE) break;
      reached = family;
      if (!family.isDue || withOpenTicks.has(family) || !(await this.prepare(family))) continue;
      chosen.push(family);
      for (const { revision } of family.members) events += revision;
    }
    const deleted = chosen.length > 0 ? await this.store.delete(chosen) : [];
    for (const id of deleted) this.reader.forget(id);
    const hasMore = page.length === FAMILIES_AT_ONCE || reached !== page.at(-1);
    this.cursor = hasMore && reached ? reached : BEFORE_ALL_ENDS;
    return { runs: deleted.length, hasMore };
  }

  /** Until a tick is recorded, only its run keeps it from starting again. */
  private async findOpenTicks(families: readonly OldFamily[]): Promise<Set<OldFamily>> {
    const schedules = families.flatMap((family) => scheduleOf(family) ?? []);
    if (schedules.length === 0) return new Set();
    const states = await this.schedules.read(schedules);
    const earliestTick = this.clock.now() - LONGEST_CATCH_UP_MS;
    const mayBeOpen = (family: OldFamily): boolean => {
      const schedule = scheduleOf(family);
      if (!schedule) return false;
      const { handledUntil, lastTick } = states.get(toKey(schedule)) ?? NEW_SCHEDULE;
      const isLater = family.createdAt.getTime() > Math.max(handledUntil, earliestTick);
      return isLater && lastTick?.run_id !== family.id;
    };
    return new Set(families.filter(mayBeOpen));
  }

  /** Resolves to whether the family may go. */
  private async prepare(family: OldFamily): Promise<boolean> {
    if (this.isHeld(family)) return false;
    try {
      if (await this.isInOpenSession(family)) return false;
      // A deleted run cannot show that it left no write, so it would hold its key for ever.
      const holders = family.members.flatMap(({ id, mayFreeKey }) => (mayFreeKey ? id : []));
      if (holders.length > 0) await this.uniqueKeys.releaseFree(ALL_NAMESPACES, holders);
      return true;
    } catch (error) {
      if (error instanceof UnsupportedData) return false;
      throw error;
    }
  }

  /** A failed run may have been resumed in the events that a restore lost, and an operator must compare its history. */
  private isHeld({ id, route }: OldFamily): boolean {
    return this.holds.of({ id, route: fromKey(route) }).some(isStanding);
  }

  /** Whether a further turn could still get this run's notes, or its plan. */
  private async isInOpenSession({ lastTurn }: OldFamily): Promise<boolean> {
    if (!lastTurn || lastTurn.turnsLater > MEMORY_BOUND.notes) return false;
    if (lastTurn.endedAt === null) return true;
    const { plan } = await this.plans.get(lastTurn.planDigest);
    return this.clock.now() - lastTurn.endedAt < (plan.workflow.session?.ttlMs ?? 0);
  }
}
