import type { State } from '@interlock/plan';
import type { CallSite } from './call-sites';
import type { FlowEdge } from './edges';

const SHOWN_AT_EACH_END = 25;

function labelOf({ kind, from, transition, code, signal }: FlowEdge): string | undefined {
  if (signal !== undefined) return `${kind} ${signal}`;
  if (kind !== 'taken') return code ?? kind;
  if (from.switch) return transition?.when ?? 'default';
  return transition?.name === from.name ? undefined : transition?.name;
}

/** A path as the designer would say it: `identity -> review [timeout] -> refund`. */
export function describePath(path: readonly FlowEdge[], last: State): string {
  if (last.deadline) return `${last.name} (a deadline, which can fall due before any step)`;
  const steps = path.flatMap((edge) => {
    const [label, { name }] = [labelOf(edge), edge.from];
    if (/:(call|ask)$/.test(edge.to) || (edge.to === `${name}:branch` && !label)) return [];
    return [label === undefined ? name : `${name} [${label}]`];
  });
  const skipped = steps.length - 2 * SHOWN_AT_EACH_END;
  if (skipped > 1) steps.splice(SHOWN_AT_EACH_END, skipped, `(${skipped} more)`);
  return [...steps, last.name].join(' -> ');
}

/** A path to a call, which ends with its transition where that has a name of its own. */
export function describeCall(path: readonly FlowEdge[], { state, transition }: CallSite): string {
  const move = transition && transition.name !== state.name ? ` [${transition.name}]` : '';
  return describePath(path, state) + move;
}
