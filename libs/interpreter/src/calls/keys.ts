// A service may store its answer to an idempotency key and repeat it, so a refused call needs a new
// key.
import { record } from '../changes/record';
import { updateDeadline } from '../deadlines/open-deadlines';
import type { Draft } from '../draft';
import type { Call } from '../request';

function keyStays({ run }: Draft, { purpose, index }: Call): boolean | undefined {
  if (purpose === 'deadline') return run.deadlines.find((each) => each.index === index)?.keyStays;
  return purpose === 'compensate' ? run.undo.last()?.keyStays : run.step?.keys.get(index)?.stays;
}

function setKey(draft: Draft, { purpose, index }: Call, key: string, stays?: true): void {
  if (purpose === 'compensate') record(draft, 'undo_key', { key, keyStays: stays });
  else if (purpose === 'deadline') updateDeadline(draft, index, { key, keyStays: stays });
  else if (purpose === 'task') record(draft, 'unit_key', { index, key, stays });
}

/** Gives the call's request a key that nothing was sent under, and returns it. */
export function renewKey(draft: Draft, call: Call): string {
  const key = call.key.replace(/(?::r(\d+))?$/, (_, count = '0') => `:r${Number(count) + 1}`);
  setKey(draft, call, key);
  return key;
}

/** An attempt under this key had an unknown outcome, so the service must go on recognising it. */
export function holdKey(draft: Draft, call: Call): void {
  if (!keyStays(draft, call)) setKey(draft, call, call.key, true);
}

export function afterRefusal(draft: Draft, call: Call): void {
  if (!call.doubtful && !keyStays(draft, call)) renewKey(draft, call);
}

/** Each poll has its own key, or a service might repeat its first answer for ever. */
export function renewPollKey(draft: Draft): void {
  const { keyPrefix, step, callLog } = draft.run;
  record(draft, 'unit_key', { index: 0, key: `${keyPrefix}:${step?.visit}:0:p${callLog.size}` });
}
