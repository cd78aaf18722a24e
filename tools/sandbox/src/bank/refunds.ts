import * as z from 'zod';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { found, HttpError } from '../http-error';
import { KeyedWrites } from '../keyed-writes';
import { centsOf, money, type Purchase, type Records } from './records';

const [purchase_id, amount] = [z.string(), z.number()];

function obstacleToRefund({ finalSale, refunded, disputed }: Purchase): string | undefined {
  if (disputed) return 'The purchase has been disputed.';
  if (finalSale) return 'The purchase was a final sale.';
  return refunded ? 'The purchase has already been refunded.' : undefined;
}

export function refundEndpoints({ customers, purchases }: Records): SandboxEndpoint[] {
  const writes = new KeyedWrites();

  return [
    endpoint(
      'POST /purchases/match',
      { customer_id: z.string(), merchant: z.string(), amount, date: z.string() },
      (fields) => {
        const [id] =
          [...purchases].find(
            ([, { owner, merchant, cents, date }]) =>
              owner === fields.customer_id &&
              merchant.toLowerCase() === fields.merchant.toLowerCase() &&
              cents === centsOf(fields.amount) &&
              date === fields.date,
          ) ?? [];
        return id
          ? { verdict: 'matched', purchase_id: id, message: `The receipt is for ${id}.` }
          : { verdict: 'no_match', message: 'The receipt matches no purchase.' };
      },
    ),

    endpoint('GET /purchases/:purchase_id/eligibility', { purchase_id }, (fields) => {
      const purchase = found(purchases, fields.purchase_id);
      const obstacle = obstacleToRefund(purchase);
      return obstacle
        ? { verdict: 'ineligible', amount: 0, message: obstacle }
        : { verdict: 'eligible', amount: purchase.cents / 100, message: 'It can be refunded.' };
    }),

    endpoint('POST /refunds', { purchase_id, amount }, (fields, key) =>
      writes.apply(key, () => {
        const purchase = found(purchases, fields.purchase_id);
        const cents = centsOf(fields.amount);
        const obstacle = obstacleToRefund(purchase);
        if (obstacle) throw new HttpError(409, obstacle);
        if (cents <= 0 || cents > purchase.cents) {
          throw new HttpError(
            422,
            `The amount must be above 0 and at most ${money(purchase.cents)}.`,
          );
        }

        purchase.refunded = true;
        found(customers, purchase.owner).balanceCents += cents;
        const id = `refund-${[...purchases.values()].filter(({ refunded }) => refunded).length}`;
        return { refund_id: id, message: `${money(cents)} was refunded as ${id}.` };
      }),
    ),

    endpoint('POST /refunds/reconcile', {}, (_fields, key) => writes.reconcile(key)),
  ];
}
