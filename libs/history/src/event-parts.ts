import type { RunEvent } from '@interlock/interpreter';

/** The fields that outlive erasure. Any other field counts as users' data, new ones included. */
const FACTS = new Set([
  'type',
  'at',
  'run',
  'initiator',
  'memories',
  'parent',
  'budget',
  'private',
  'from',
  'call',
  'effect',
  'offered',
  'child',
  'status',
  'usage',
  'wrote',
  'approvedWrite',
  'lastingWrite',
  'by',
  'decision',
  'move',
]);

/** An event as two JSON objects: who did what and when, and the users' data that came with it. */
export interface EventParts {
  readonly facts: string;
  readonly payload: string | undefined;
}

/** `changes` is the digest of what the event did to its run. It is the last of the facts. */
export function splitEvent(event: RunEvent, changes?: string): EventParts {
  const facts: Record<string, unknown> = {};
  let payload: Record<string, unknown> | undefined;
  for (const name of Object.keys(event) as (keyof RunEvent)[]) {
    const value: unknown = event[name];
    if (FACTS.has(name)) facts[name] = value;
    else if (value !== undefined) (payload ??= {})[name] = value;
  }
  facts.changes = changes;
  return { facts: JSON.stringify(facts), payload: payload && JSON.stringify(payload) };
}

/** Without its payload, the event has only its facts, and a memory has no notes. */
export function joinEvent({ facts, payload }: EventParts): RunEvent {
  const { changes, ...event } = JSON.parse(facts) as RunEvent & { changes?: string };
  if (payload !== undefined) return Object.assign(event, JSON.parse(payload) as object);
  return event.type === 'remembered' ? { ...event, notes: [] } : event;
}
