import { eventsOf } from './judge-waits';
import { newVerdict, type Verdict } from './property';
import type { World } from './world';

const RESTS = ['choice', 'gate', 'approval', 'question', 'signal', 'poll', 'timer'];

/** A deadline's call is not early, does not succeed twice, and is left out only by its `unless`. */
export function judgeDeadlines(world: World): Verdict {
  const { faults, reached } = newVerdict();
  const sites = [...world.definition.sites.values()].filter(
    ({ deadline, purpose }) => deadline && purpose === 'task',
  );
  const begun = new Set<string>();
  for (const { place, event, before, run, entries } of eventsOf(world)) {
    const path = [...run.trail].filter(({ compensation }) => !compensation);
    for (const { name, deadline } of sites.filter(({ name }) => name[0] === place.route[0])) {
      const id = `${name} of ${place.id}`;
      const isDue = event.at >= run.startedAt + deadline.afterMs;
      const isNeedless = ({ outputs } = run) => outputs.has(deadline.unlessDone);
      const isCalling = run.calls.some(
        ({ step, purpose }) => step === name && purpose === 'deadline',
      );
      const own = path.filter(({ transition }) => transition === name);

      if (isCalling && !isDue) faults.push(`${id} was called early`);
      if (isCalling && own.some(({ ok }) => ok)) faults.push(`${id} was called again`);
      if (isCalling && !begun.has(id)) {
        if (isNeedless()) faults.push(`${id} was called against its unless`);
        const wait = before?.wait?.reason === 'child' ? before.wait : before?.wait && run.wait;
        reached.add(`during ${wait?.reason ?? 'no wait'}`);
        reached.add(`in ${place.route}`);
      }
      if (isCalling || own.length > 0) begun.add(id);
      if (entries.some(({ transition, ok }) => transition === name && !ok)) reached.add('it fails');

      // The approval of a resend is no rest, because the first call's outcome is still unknown.
      const isAtRest =
        RESTS.includes(run.wait?.reason) && !run.wait.subject && run.calls.length === 0;
      if (!isDue || !isAtRest || begun.has(id)) continue;
      if (isNeedless()) reached.add('unless');
      else faults.push(`${id} is due, and the run rests at ${run.wait.step}`);
    }
  }
  return { faults, reached };
}
