import * as z from 'zod';
import { centsOf, type Records } from '../bank/records';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { found, HttpError } from '../http-error';
import { KeyedWrites } from '../keyed-writes';
import { partnerId } from './partner-id';
import type { Webhooks } from './webhooks';

const SETTLES_AFTER_MS = 3_000;

const reference = z.string();

/** The beneficiary decides what becomes of a payout. If the provider `acts`, it settles by itself. */
export function payoutEndpoints(
  { payouts }: Records,
  webhooks: Webhooks,
  acts: boolean,
): SandboxEndpoint[] {
  const writes = new KeyedWrites();

  const idOf = (wanted: string): string | undefined =>
    [...payouts].find(([, payout]) => payout.reference === wanted)?.[0];

  async function settle(id: string): Promise<object> {
    const payout = found(payouts, id);
    payout.status = payout.beneficiary === 'payee-returns' ? 'declined' : 'settled';
    const callsBack = payout.beneficiary !== 'payee-quiet';
    const delivered = callsBack && (await webhooks.fromPayouts({ payout_id: id }));
    return { status: payout.status, delivered };
  }

  return [
    endpoint(
      'POST /payouts',
      { reference, beneficiary: z.string(), amount: z.number().positive() },
      ({ amount, ...payout }, key) =>
        writes.apply(key, () => {
          if (idOf(payout.reference)) throw new HttpError(409, 'That reference has been used.');
          if (payout.beneficiary === 'payee-closed') {
            throw new HttpError(422, "The beneficiary's account is closed.");
          }
          const id = partnerId('payout');
          payouts.set(id, { ...payout, cents: centsOf(amount), status: 'pending' });
          if (acts) setTimeout(() => void settle(id), SETTLES_AFTER_MS).unref();
          return { payout_id: id, status: 'pending' };
        }),
    ),

    endpoint('POST /payouts/reconcile', {}, (_fields, key) => writes.reconcile(key)),

    endpoint('GET /payouts/:payout_id', { payout_id: z.string() }, ({ payout_id }) => ({
      payout_id,
      status: found(payouts, payout_id).status,
    })),

    endpoint('POST /sandbox/settle', { reference }, (fields) => {
      const id = idOf(fields.reference);
      if (!id) throw new HttpError(404, `No payout has the reference "${fields.reference}".`);
      return settle(id);
    }),
  ];
}
