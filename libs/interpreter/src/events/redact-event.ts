import { mask, maskText } from '../data/secrets';
import type { Run } from '../run';
import { EVENT, type RunEvent } from './event';
import type { Masker } from './field';

/** The event for an export. It is the same object if it holds nothing that the run redacts. */
export function redactEvent(run: Run, event: RunEvent): RunEvent {
  if (run.secrets.size === 0) return event;
  const masker: Masker = { json: (json) => mask(run, json), text: (text) => maskText(run, text) };
  const shown = EVENT.redact(event, masker) as RunEvent;
  return JSON.stringify(shown) === JSON.stringify(event) ? event : shown;
}
