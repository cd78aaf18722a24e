import * as z from 'zod';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { found, HttpError } from '../http-error';
import { centsOf, type Records } from './records';

export const debitEndpoints = ({ customers, debits }: Records): SandboxEndpoint[] => [
  endpoint(
    'POST /debits',
    { customer_id: z.string(), amount: z.number().positive() },
    (fields) => {
      const customer = found(customers, fields.customer_id);
      const cents = centsOf(fields.amount);
      if (cents > customer.balanceCents) throw new HttpError(402, 'The balance is too low.');
      customer.balanceCents -= cents;
      const id = `debit-${debits.size + 1}`;
      debits.set(id, { customer: fields.customer_id, cents });
      return { debit_id: id };
    },
    { idempotent: true },
  ),

  endpoint('POST /debits/:debit_id/reverse', { debit_id: z.string() }, (fields) => {
    const debit = found(debits, fields.debit_id);
    if (!debit.reversed) found(customers, debit.customer).balanceCents += debit.cents;
    debit.reversed = true;
    return { amount: debit.cents / 100 };
  }),
];
