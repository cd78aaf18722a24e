import type { ServerResponse } from 'node:http';
import { ServiceError } from '@interlock/service';

export const DISCONNECTED = new ServiceError('UNAVAILABLE', 'The caller hung up.');

/** Aborts, with `DISCONNECTED` as its reason, when the response has ended or its caller has gone. */
export function disconnectSignal(response: ServerResponse): AbortSignal {
  if (response.destroyed) return AbortSignal.abort(DISCONNECTED);
  const closed = new AbortController();
  response.once('close', () => closed.abort(DISCONNECTED));
  return closed.signal;
}
