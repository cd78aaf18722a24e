import * as z from 'zod';
import { centsOf, type Chargeback, money, type Records } from '../bank/records';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { found, HttpError } from '../http-error';
import { partnerId } from './partner-id';
import type { Webhooks } from './webhooks';

const RULES_AFTER_MS = 5 * 60_000;

const [chargeback_id, dispute_id] = [z.string(), z.string()];

/** If it `acts`, it awards the whole amount of any chargeback that is still open after a while. */
export function cardNetworkEndpoints(
  { chargebacks }: Records,
  webhooks: Webhooks,
  acts: boolean,
): SandboxEndpoint[] {
  function viewOf(id: string): object {
    const { status, cents, awardedCents } = found(chargebacks, id);
    return { chargeback_id: id, status, amount: cents / 100, awarded: awardedCents / 100 };
  }

  function rule(chargeback: Chargeback, cents: number): void {
    chargeback.status = cents > 0 ? 'won' : 'lost';
    chargeback.awardedCents = cents;
  }

  function ruleIfOpen(id: string): void {
    const chargeback = found(chargebacks, id);
    if (chargeback.status !== 'open') return;
    rule(chargeback, chargeback.cents);
    void webhooks.fromNetwork(viewOf(id));
  }

  return [
    endpoint(
      'POST /chargebacks',
      { dispute_id, amount: z.number().positive(), reason: z.string() },
      (fields) => {
        const [id, dispute, cents] = [
          partnerId('chargeback'),
          fields.dispute_id,
          centsOf(fields.amount),
        ];
        chargebacks.set(id, { dispute, cents, status: 'open', awardedCents: 0 });
        if (acts) setTimeout(ruleIfOpen, RULES_AFTER_MS, id).unref();
        return viewOf(id);
      },
      { idempotent: true },
    ),

    endpoint('GET /chargebacks/:chargeback_id', { chargeback_id }, (fields) =>
      viewOf(fields.chargeback_id),
    ),

    endpoint('POST /chargebacks/:chargeback_id/withdraw', { chargeback_id }, (fields) => {
      const chargeback = found(chargebacks, fields.chargeback_id);
      if (['won', 'lost'].includes(chargeback.status)) {
        throw new HttpError(409, 'The network has already ruled.');
      }
      chargeback.status = 'withdrawn';
      return viewOf(fields.chargeback_id);
    }),

    endpoint(
      'POST /sandbox/rule',
      { dispute_id, award: z.coerce.number().min(0), webhook: z.stringbool().default(true) },
      async (fields) => {
        const [id, chargeback] =
          [...chargebacks].find(
            ([, { dispute, status }]) => dispute === fields.dispute_id && status === 'open',
          ) ?? [];
        if (!id || !chargeback) {
          throw new HttpError(404, `"${fields.dispute_id}" has no open chargeback.`);
        }
        if (centsOf(fields.award) > chargeback.cents) {
          throw new HttpError(422, `The award must be at most ${money(chargeback.cents)}.`);
        }
        rule(chargeback, centsOf(fields.award));
        const delivered = fields.webhook && (await webhooks.fromNetwork(viewOf(id)));
        return { status: chargeback.status, delivered };
      },
    ),
  ];
}
