import { randomUUID } from 'node:crypto';
import { SignalReceipt } from '@interlock/api';
import * as z from 'zod';
import { Name } from '../text-schemas';
import { ACCEPTED } from './answer';
import { SAFE } from './backends';
import { SignalKey, UserValue } from './fields';
import { signalLimit, signalRequestLimit, withinSize } from './limits';
import { unary } from './operation';
import { runCallerOf } from './run-caller';

export const sendSignal = unary({
  summary: 'Send a signal',
  rpc: 'SignalService/SendSignal',
  method: 'POST',
  path: '/v1/signals',
  status: 202,
  size: signalRequestLimit,
  request: z.strictObject({
    signal: Name,
    key: SignalKey,
    data: UserValue.optional().describe("It must fit the signal's schema. `{}` unless set."),
    idempotency_key: Name.optional().describe('The same key and request are stored once.'),
  }),
  reply: SignalReceipt,
  async answer({ signal, key, data, idempotency_key }, call) {
    const dataJson = data?.json ?? '{}';
    withinSize("The signal's data", dataJson, signalLimit(call.limits));
    // With a key, a signal that is sent again to another replica is stored once.
    const idempotencyKey = idempotency_key ?? randomUUID();
    const request = { caller: runCallerOf(call), signal, key, dataJson, idempotencyKey };
    await call.backends.runtime.sendSignal(request, SAFE);
    return ACCEPTED;
  },
});
