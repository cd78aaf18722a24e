// Writes a sketch's pauses and deadlines, which are the same in both workflow forms.
import { fieldOr, formOf, isTool, label, type Outline, SHARED_KEY, type Site } from './outline';

export const SIGNALS = ['ruled', 'nudged', 'withdrawn'];

/** The label in the reply of the step before, which may be private or redacted. */
function labelBefore(outline: Outline, { index, pause }): string | undefined {
  const before = outline.steps[index - 1];
  const hasLabel = pause.readsLabel && before && !before.fanOut && isTool(before.work);
  return hasLabel ? fieldOr(before.id, 'label', `'${SHARED_KEY}'`) : undefined;
}

/** The keys of the stage or transition `<step>_wait`. A poll's tool has that name too. */
export function pauseOf(outline: Outline, step, place = (target: string) => target) {
  const { kind = 'signal', timeout, isFixed, wakes, asksPeople, private: hidden } = step.pause;
  const name = `${step.id}_wait`;
  const read = labelBefore(outline, step);
  const key = read ?? `'${SHARED_KEY}'`;
  outline.pauses.set(name, { kind, key: read ? undefined : SHARED_KEY });
  if (hidden) outline.privateForms.add(name).add(place(name));

  const interrupt = kind === 'set' ? undefined : outline.interrupt(step, step.pause, place);
  const endings = {
    ...(isFixed ? { deadline: "run.started_at + duration('1h')" } : { timeout: '1h' }),
    on_timeout: timeout && place(outline.target(step, timeout)),
    interrupt,
  };
  const until = `outputs.${name}.label == '${label('a', hidden)}'`;
  const who = asksPeople && ['approver'];
  const keys = {
    signal: { wait: { signal: 'ruled', key, ...endings } },
    timer: { wait: { for: '45m', interrupt } },
    poll: { poll: { until, every: '25m', wake: wakes && { signal: 'nudged', key }, ...endings } },
    ask: { ask: { question: key, form: formOf('optional'), who, ...endings } },
    set: { set: { value: outline.source(step, 'output') } },
  }[kind];
  if (kind === 'poll') outline.lookup(name, { private: hidden, isPoll: true });
  return { ...keys, private: hidden };
}

export function deadlinesOf(outline: Outline) {
  return outline.sketch.deadlines?.map((deadline, index) => {
    const { minutes = 0, unless } = deadline;
    const id = `${outline.prefix}_due${index}`;
    const unlessDone = unless && outline.outputOf(outline.steps.at(unless === 'first' ? 0 : -1));
    const about: Partial<Site> = { stage: id, deadline: { afterMs: minutes * 60_000, unlessDone } };
    return {
      at: `run.started_at + duration('${minutes}m')`,
      unless: unlessDone && `has(outputs.${unlessDone})`,
      do: { id, tool: id, ...outline.task({ id, index: 0 }, deadline, id, {}, about) },
    };
  });
}
