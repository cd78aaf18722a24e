import * as z from 'zod';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { found, HttpError } from '../http-error';
import { type CardDispute, centsOf, money, type Records } from './records';

const [dispute_id, amount] = [z.string(), z.number().positive()];
const idempotent = { idempotent: true };

const paidCents = ({ entries }: CardDispute): number =>
  entries.reduce((sum, cents) => sum + cents, 0);

export function cardDisputeEndpoints(records: Records): SandboxEndpoint[] {
  const { cardDisputes, customers, purchases } = records;

  function post(dispute: CardDispute, cents: number): void {
    if (dispute.status !== 'open') throw new HttpError(409, `The dispute is ${dispute.status}.`);
    const total = paidCents(dispute) + cents;
    if (total < 0 || total > dispute.cents) {
      throw new HttpError(422, `The credits must total 0.00 to ${money(dispute.cents)}.`);
    }
    dispute.entries.push(cents);
    found(customers, dispute.purchase.owner).balanceCents += cents;
  }

  const entryEndpoint = (path: string, sign: 1 | -1): SandboxEndpoint =>
    endpoint(
      `POST /card-disputes/:dispute_id/${path}`,
      { dispute_id, amount },
      (fields) => {
        post(found(cardDisputes, fields.dispute_id), sign * centsOf(fields.amount));
        return { amount: fields.amount };
      },
      idempotent,
    );

  return [
    endpoint(
      'POST /card-disputes',
      { dispute_id, customer_id: z.string(), purchase_id: z.string(), amount },
      (fields) => {
        const purchase = found(purchases, fields.purchase_id);
        const cents = centsOf(fields.amount);
        if (purchase.owner !== fields.customer_id || cents > purchase.cents) {
          throw new HttpError(422, 'The customer did not pay that much for this purchase.');
        }
        if (cardDisputes.has(fields.dispute_id)) throw new HttpError(409, 'That id is taken.');
        if (purchase.disputed || purchase.refunded) {
          throw new HttpError(409, 'The purchase has already been disputed or refunded.');
        }
        purchase.disputed = true;
        cardDisputes.set(fields.dispute_id, { purchase, cents, entries: [], status: 'open' });
        return { message: `${money(cents)} paid to ${purchase.merchant} is in dispute.` };
      },
      idempotent,
    ),

    entryEndpoint('provisional-credits', 1),
    entryEndpoint('credits', 1),
    entryEndpoint('debits', -1),

    endpoint('POST /card-disputes/:dispute_id/close', { dispute_id }, (fields) => {
      const dispute = found(cardDisputes, fields.dispute_id);
      if (dispute.status === 'void') throw new HttpError(409, 'The dispute is void.');
      dispute.status = 'closed';
      return { paid: paidCents(dispute) / 100 };
    }),

    endpoint('POST /card-disputes/:dispute_id/void', { dispute_id }, (fields) => {
      const dispute = found(cardDisputes, fields.dispute_id);
      if (dispute.status === 'open') {
        if (paidCents(dispute) > 0) post(dispute, -paidCents(dispute));
        dispute.status = 'void';
        dispute.purchase.disputed = false;
      }
      return { status: dispute.status };
    }),
  ];
}
