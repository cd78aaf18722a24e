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
  'by',
  'decision',
  'move',
]);

/** An event as two JSON objects: who did what and when, and the users' data that came with it. */
export interface EventParts {
  readonly facts: string;
  readonly payload: string | undefined;
}

export function splitEvent(event: RunEvent): EventParts {
  const facts: Record<string, unknown> = {};
  let payload: Record<string, unknown> | undefined;
  for (const name of Object.keys(event) as (keyof RunEvent)[]) {
    const value: unknown = event[name];
    if (FACTS.has(name)) facts[name] = value;
    else if (value !== undefined) (payload ??= {})[name] = value;
  }
  return { facts: JSON.stringify(facts), payload: payload && JSON.stringify(payload) };
}

/** Without its payload, the event has only its facts, and a memory has no notes. */
export function joinEvent({ facts, payload }: EventParts): RunEvent {
  const event = JSON.parse(facts) as RunEvent;
  if (payload !== undefined) return Object.assign(event, JSON.parse(payload) as object);
  return event.type === 'remembered' ? { ...event, notes: [] } : event;
}
