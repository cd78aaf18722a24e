import { randomUUID } from 'node:crypto';
import { readJsonOption } from '../files/json-option';
import { isUnavailable } from '../remote/api';
import { findServer, type RemoteOptions } from '../remote/server';
import { bold, err, out } from '../terminal/print';

interface SignalOptions extends RemoteOptions {
  /** Here it is the signal's data, and `dataDir` is the dev stack's folder. */
  readonly data: string;
  readonly dataDir?: string;
  readonly idempotencyKey?: string;
}

export async function signal(name: string, key: string, options: SignalOptions): Promise<void> {
  const { idempotencyKey = randomUUID() } = options;
  const data = await readJsonOption('--data', options.data, 'INVALID_REQUEST');
  const api = await findServer({ ...options, data: options.dataDir }).api('sender');
  try {
    const body = { signal: name, key, data, idempotency_key: idempotencyKey };
    const { text } = await api.call('/v1/signals', { body, repeatable: true });
    if (options.json) out.json(text);
    else out.line(bold(name), `is stored, with the key ${key}.`);
  } catch (error) {
    if (isUnavailable(error)) {
      const advice = `To be sure of only one, repeat with --idempotency-key ${idempotencyKey}`;
      err.line(`The signal may have been stored. ${advice}`);
    }
    throw error;
  }
}
