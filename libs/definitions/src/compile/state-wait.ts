// A state's human moves are offered in one wait, which joins what the gate of each move says.
import type { WaitOptions } from '@interlock/plan';
import { quoted } from '@interlock/text';
import type { StepContext } from './compilation';
import type { CompiledTransition } from './transition';
import { isSameFilter } from './wait-endings';

const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

function timeoutOf(
  exits: CompiledTransition[],
  { place, problems }: StepContext,
): WaitOptions['timeout'] {
  const [timed, ...others] = exits.filter(({ wait }) => wait?.timeout);
  const timeout = timed?.wait?.timeout;
  for (const { transition, wait } of others) {
    if (JSON.stringify(wait?.timeout) === JSON.stringify(timeout)) continue;
    const key = wait?.timeout?.at === undefined ? 'timeout' : 'deadline';
    const message = `a state has one deadline, so "${key}" and "on_timeout" must be those of ${quoted(timed?.transition.name ?? '')}`;
    problems.error(place.at('transitions', transition.name, 'gate', key), 'INVALID_VALUE', message);
  }
  return timeout;
}

function interruptsOf(
  exits: CompiledTransition[],
  { place, problems }: StepContext,
): NonNullable<WaitOptions['interrupts']> {
  const all: NonNullable<WaitOptions['interrupts']> = [];
  for (const { transition, wait } of exits) {
    wait?.interrupts?.forEach((interrupt, index) => {
      const earlier = all.find((other) => isSameFilter(other, interrupt));
      if (!earlier) all.push(interrupt);
      else if (earlier.target !== interrupt.target) {
        const at = place.at('transitions', transition.name, 'gate', 'interrupt', index, 'next');
        const message = `another move of this state sends ${quoted(interrupt.signal)} elsewhere; give both the same "next"`;
        problems.error(at, 'INVALID_VALUE', message);
      }
    });
  }
  return all;
}

/** Moves that write the same reminder share it, so that its tool is called once. */
function remindersOf(exits: CompiledTransition[]): NonNullable<WaitOptions['reminders']> {
  const byContent = new Map<string, NonNullable<WaitOptions['reminders']>[number]>();
  for (const { transition, wait } of exits) {
    for (const reminder of wait?.reminders ?? []) {
      const key = JSON.stringify(reminder);
      const moves = [...(byContent.get(key)?.moves ?? []), transition.name];
      byContent.set(key, { ...reminder, moves });
    }
  }
  return [...byContent.values()];
}

export function waitOf(exits: CompiledTransition[], context: StepContext): WaitOptions | undefined {
  const wait = {
    timeout: timeoutOf(exits, context),
    notify: unlessEmpty([...new Set(exits.flatMap((exit) => exit.wait?.notify ?? []))]),
    interrupts: unlessEmpty(interruptsOf(exits, context)),
    reminders: unlessEmpty(remindersOf(exits)),
  };
  return Object.values(wait).some(Boolean) ? wait : undefined;
}
