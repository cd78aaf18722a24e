import type { RecordedHistory } from './history';
import { callName, isReconcile, toolCalls, voidsKey } from './tool-calls';

const NOT_TAKEN_UP = new Set(['UNREACHABLE', 'HTTP_429']);

/**
 * A key must stay once an attempt under it may have applied, until the service voids it. It must go
 * once the service has voided it, or has refused every attempt that it got.
 */
export function* keyFaults(history: RecordedHistory): Iterable<string> {
  const keys = new Map<string | undefined, 'in doubt' | 'refused' | 'voided'>();
  const lastKeys = new Map<string, string | undefined>();

  for (const call of toolCalls(history)) {
    const key = call.sent.idempotency_key;
    const failure = call.ended?.failure;
    if (isReconcile(call)) {
      if (voidsKey(call)) keys.set(key, 'voided');
      continue;
    }

    const name = callName(call);
    const [last, state] = [lastKeys.get(name), keys.get(key)];
    if (last && last !== key && keys.get(last) === 'in doubt') {
      yield `${name} got a new key, although an attempt under the old one may have applied`;
    }
    if (state === 'refused' || state === 'voided') yield `${name} was sent under a ${state} key`;
    lastKeys.set(name, key);

    const wasWithheld = failure?.code === 'ABORTED' && failure.message.endsWith('before it left');
    if (failure?.code === 'HTTP_422') keys.set(key, state ?? 'refused');
    else if (!wasWithheld && !NOT_TAKEN_UP.has(failure?.code ?? '')) keys.set(key, 'in doubt');
  }
}
