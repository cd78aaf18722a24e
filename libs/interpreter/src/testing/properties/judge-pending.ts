import type { Played } from './journal';
import { newVerdict, type Verdict } from './property';
import type { World } from './world';

const HELD = ['WAIT_TIMEOUT', 'CANCEL_REQUESTED', 'RUN_TIMEOUT'];

/** While a signal or a poll after a write is pending, only an operator's `abandon` leads to an undoing. */
export function judgePending({ happenings, definition }: World): Verdict {
  const { faults, reached } = newVerdict();
  const writes = new Set<string>();
  const wrote = new Set<string>();
  /** A run, and then each ancestor that waits for it. */
  const lineage = new Map([['r0', ['r0']]]);
  const pending = new Map<string, string>();

  function onEvent(place: Played, { event, run, seq }): void {
    const { id } = place;
    if (event.outcome?.kind === 'replied' && writes.has(`${id} ${event.call}`)) wrote.add(id);
    const code = run.wait?.failure?.code;
    const entries = [...run.trail].slice(place.runs[seq - 2]?.trail.size ?? 0);
    const isOver = entries.some(({ transition }) => transition === pending.get(id));
    if ((isOver && !HELD.includes(code)) || event.signal === 'ruled') pending.delete(id);
    if (pending.has(id) && HELD.includes(code)) reached.add(code).add(`held in ${place.route}`);
    const isWaiting = ['signal', 'poll'].includes(run.wait?.reason);
    if (isWaiting && wrote.has(id)) pending.set(id, run.wait.step);
  }

  for (const happening of happenings) {
    const { place } = happening;
    const { id } = place;
    if (happening.kind === 'event') onEvent(place, happening);
    else if (happening.kind === 'move' && happening.move === 'abandon') {
      if (pending.delete(id)) reached.add('an operator gives up');
    } else if (happening.kind === 'call') {
      const { call, site, child } = happening;
      if (child && !lineage.has(child)) {
        lineage.set(child, [child, ...(site.work === 'child' ? lineage.get(id) : [])]);
        if (wrote.has(id)) wrote.add(child);
      }
      if (site?.purpose === 'task' && call.effect !== 'read') writes.add(`${id} ${call.id}`);
      const isPoll = definition.pauses.get(call.step)?.kind === 'poll';
      if (isPoll && wrote.has(id)) pending.set(id, call.step);
      if (site?.purpose !== 'undo') continue;
      reached.add('an undoing');
      for (const [other, step] of pending)
        if (lineage.get(other).includes(id))
          faults.push(`${site.name} was sent while ${step} of ${other} was pending`);
    }
  }
  return { faults, reached };
}
