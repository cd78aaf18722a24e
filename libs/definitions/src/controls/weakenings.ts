// The changes that only a control owner may make.
import type { Effect, Plan } from '@interlock/plan';
import { listed, quoted } from '@interlock/text';
import { type Document, ofKind } from '../documents/document';
import { effectOf } from '../documents/tool-rules';
import type { CapabilityDocument } from '../documents/tools';
import { type Address, capabilityAddress, endpointAddress, mayMatch } from './address';
import { controlOf } from './controls';

const CAUTION: Readonly<Record<Effect, number>> = { read: 0, idempotent: 1, write: 2 };

interface Callable {
  readonly id: string;
  readonly address: Address;
  readonly effect: Effect;
}

const callablesIn = (documents: readonly Document[]): Callable[] => [
  ...ofKind(documents, 'capability')
    .filter(({ content }) => content.kind !== 'agent')
    .map(({ id, content }) => ({
      id,
      address: capabilityAddress(content),
      effect: effectOf(content),
    })),
  ...ofKind(documents, 'corpus').flatMap(({ id, content: { invoke } }): Callable[] =>
    invoke ? [{ id: `corpus:${id}`, address: capabilityAddress({ invoke }), effect: 'read' }] : [],
  ),
];

/** The same call, however its path is spelt. */
const isSameCall = (a: Address, b: Address): boolean =>
  mayMatch(a, b) && a.segments.join('/') === b.segments.join('/');

/** A new name for an endpoint must not be a way to have its writes resent. */
function weakerEffects(callables: readonly Callable[], published: readonly Document[]): string[] {
  const known = callablesIn(published);
  return callables.flatMap(({ id, address, effect }) => {
    const isStricter = (other: Callable): boolean => CAUTION[other.effect] > CAUTION[effect];
    const own = known.find((other) => other.id === id);
    if (own && isStricter(own))
      return `the effect of ${quoted(id)} goes from ${own.effect} to ${effect}`;
    const sharing = known.filter((other) => isSameCall(other.address, address));
    const [first] = sharing;
    if (!first || !sharing.every(isStricter)) return [];
    return `${quoted(id)} has the effect ${effect} on the endpoint where ${quoted(first.id)} has ${first.effect}`;
  });
}

function* weakerControls(
  old: CapabilityDocument,
  next: CapabilityDocument,
  awaited: boolean,
): Generator<string> {
  const [before, after] = [controlOf(old), controlOf(next)];
  const name = quoted(before.owner);
  const earlier = before.after.filter((tool) => !after.after.includes(tool));
  const trusted = before.trusted.filter((field) => !after.trusted.includes(field));
  if (before.approval && !after.approval) yield `${name} no longer needs an approval`;
  if (earlier.length > 0) yield `${name} no longer has to come after ${listed(earlier)}`;
  if (trusted.length > 0) yield `${name} loses the trusted inputs ${listed(trusted)}`;

  const placesOf = (capability: CapabilityDocument): string => {
    const { key, fields } = capabilityAddress(capability);
    return JSON.stringify([key, fields.flat().map((field) => before.trusted.includes(field))]);
  };
  if (placesOf(old) === placesOf(next)) return;
  if (before.approval || before.after.length + before.trusted.length > 0) {
    yield `${name} moves, which leaves its endpoint without its controls`;
  } else if (awaited) yield `${name} moves, and another tool's controls rely on it`;
}

/** How `applied` documents would weaken the `published` ones, a sentence for each way. */
export function weakenings(applied: readonly Document[], published: readonly Document[]): string[] {
  const known = new Map(ofKind(published, 'capability').map(({ id, content }) => [id, content]));
  const awaited = new Set([...known.values()].flatMap(({ controls }) => controls?.after ?? []));
  const controls = ofKind(applied, 'capability').flatMap(({ id, content }) => {
    const old = known.get(id);
    return old ? [...weakerControls(old, content, awaited.has(id))] : [];
  });
  return [...controls, ...weakerEffects(callablesIn(applied), published)];
}

/** How an old plan's effects are weaker than those published today. */
export function planWeakenings(plan: Plan, published: readonly Document[]): string[] {
  const tools = [plan.workflow, ...plan.children].flatMap((workflow) => workflow.tools);
  const callables = tools.map(({ id, endpoint, effect }) => ({
    id,
    address: endpointAddress(endpoint),
    effect,
  }));
  return [...new Set(weakerEffects(callables, published))];
}
