import { type Plan, unmaskedParts } from '@interlock/plan';
import { listed, quoted } from '@interlock/text';
import { type Compilation, placeOf } from '../compile/compilation';

/** Masking a value is no use while the parts that it is put together from can be read. */
export function checkRedactedParts(plan: Plan, compilation: Compilation): void {
  for (const { state, transition, task, field, parts } of unmaskedParts(plan)) {
    const place = placeOf(compilation, state.id, transition.name, task?.name);
    if (!place) continue;
    const names = listed(parts.map((part) => part.join('.')));
    const message = `the redacted field ${quoted(field)} is made from several values, and nothing redacts ${names}; list each in the route's "redact", or if it has no plain path from "goal" or "outputs", read it from a redacted "set"`;
    compilation.problems.error(place, 'PART_NOT_REDACTED', message);
  }
}
