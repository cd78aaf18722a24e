// Judges signals, claims and reminders by what the definition says, and by the path that a run took.
import { hasEnded, timeoutOf } from '../..';
import type { Happening } from './journal';
import { REMINDER_MS } from './outline';
import { SUPERVISOR } from './people';
import { newVerdict, type Verdict } from './property';
import type { World } from './world';

const HOUR = 3_600_000;

/** Each event of each run, with the run before it and the entries that it added to the path. */
export function* eventsOf({ happenings }: World) {
  for (const happening of happenings) {
    if (happening.kind !== 'event') continue;
    const before = happening.place.runs[happening.seq - 2];
    const entries = [...happening.run.trail].slice(before?.trail.size ?? 0);
    yield { ...happening, before, entries };
  }
}

/** A signal that is taken ends one wait, with its own data. No wait runs out while its signal is stored. */
export function judgeSignals(world: World): Verdict {
  const { faults, reached } = newVerdict();
  const unspent = new Map<string, string>();
  for (const { place, event, before, run, entries, kept } of eventsOf(world)) {
    if (event.type === 'signal_received') {
      const isEarly = event.arrivedAt < (before.wait?.openedAt ?? 0);
      reached.add(event.signal).add(`${event.signal} in ${place.route}`);
      if (isEarly) reached.add('a signal that beats its wait');
      const interrupts = entries.filter(({ move }) => move === 'interrupt').length;
      if (interrupts !== Number(event.signal === 'withdrawn'))
        faults.push(`${event.id} made ${interrupts} interrupts`);
      if (event.signal === 'ruled') {
        if (unspent.has(place.id)) faults.push(`one wait of ${place.id} took two signals`);
        unspent.set(place.id, event.data);
      }
    }
    for (const { transition, ok, move } of entries) {
      const pause = world.definition.pauses.get(transition);
      if (pause?.kind !== 'signal') continue;
      const data = unspent.get(place.id);
      unspent.delete(place.id);
      if (ok ? data !== run.outputs.get(transition).json : data)
        faults.push(`${transition} ended as ${move ?? ok} after it took ${data ?? 'no signal'}`);
      if (move !== 'timeout' || !before?.wait) continue;
      reached.add('a timeout');
      const due = timeoutOf(before.wait)?.at ?? 0;
      const missed = kept.find(
        ({ signal, key, arrivedAt }) => signal === 'ruled' && key === pause.key && arrivedAt < due,
      );
      if (missed) faults.push(`${transition} timed out while ${missed.id} was stored`);
    }
    // Only a deadline's call can come between a signal and the end of its wait.
    const isHeldUp = run.deadlines.some(({ fired }) => fired) || run.stop;
    if (unspent.has(place.id) && !isHeldUp) faults.push(`${place.id} took a signal, and lost it`);
    if (hasEnded(run) && run.status !== 'failed') unspent.delete(place.id);
  }
  return { faults, reached };
}

/** The step whose call this move lets through, if an interrupt can end the wait for that move. */
function guardedBy(world: World, { move, before }: Extract<Happening, { kind: 'move' }>) {
  const gate = before.wait.reason === 'approval' || move === 'approve' ? before.wait.step : move;
  // A call whose outcome is unknown has left already, so nothing interrupts the approval of its resend.
  const isOpen = !before.wait.subject && world.definition.interruptible.has(gate);
  const isApproval = isOpen && !['reject', 'send_back'].includes(move);
  return isApproval ? gate.replace(/_(gate|fix)$/, '') : undefined;
}

export function judgeInterrupts(world: World): Verdict {
  const { faults, reached } = newVerdict();
  const approved = new Map<string, string | undefined>();
  for (const happening of world.happenings) {
    const { id } = happening.place;
    if (happening.kind === 'move' && happening.before.wait.deadlineIndex === undefined) {
      approved.set(id, guardedBy(world, happening));
    } else if (happening.kind === 'event') {
      const { event, run, place, seq } = happening;
      if (event.type === 'signal_received' && event.signal === 'withdrawn') {
        if (approved.get(id) && !place.runs[seq - 2].wait) reached.add('after the approval');
        if (place.runs[seq - 2].wait?.votes?.length > 0) reached.add('between two votes');
        approved.delete(id);
      } else if (hasEnded(run)) approved.delete(id);
    } else if (happening.kind === 'call' && happening.call.purpose === 'task') {
      const step = approved.get(id);
      approved.delete(id);
      if (!step || happening.site?.stage !== step) continue;
      reached.add('an approved call that nothing interrupts');
      const missed = happening.kept.find(({ signal }) => signal === 'withdrawn');
      if (missed) faults.push(`${step} was sent while ${missed.id} was stored`);
    }
  }
  return { faults, reached };
}

/** A claim keeps others out for an hour, and a reminder's roles count only once it is due. */
export function judgeCaseWork(world: World): Verdict {
  const { faults, reached } = newVerdict();
  const claims = new Map<string, { by: string; until: number }>();
  for (const { event, before } of eventsOf(world)) {
    if (!('decision' in event)) continue;
    const { type, decision, by, at } = event;
    const claim = claims.get(decision);
    const isOther = claim && claim.by !== by.sub;
    const isOperators = type === 'released' && by.roles.includes('operator');
    if (isOther && at < claim.until && !isOperators)
      faults.push(`${by.sub} ${type} at ${decision}, which ${claim.by} had claimed`);
    if (claim)
      reached.add(isOther && type !== 'released' ? 'a claim runs out' : `${type} under a claim`);
    if (type === 'claimed') claims.set(decision, { by: by.sub, until: at + HOUR });
    else claims.delete(decision);

    if (type === 'moved' && ['answer', 'send_back'].includes(event.move)) reached.add(event.move);
    if (by.sub !== SUPERVISOR.sub) continue;
    reached.add("a reminder's role moves");
    if (at < before.wait.openedAt + REMINDER_MS)
      faults.push(`${by.sub} ${type} before the reminder`);
  }
  return { faults, reached };
}
