import { isFact, type RunEvent } from '@interlock/interpreter';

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
    if (isFact(event, name)) facts[name] = value;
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
