import * as z from 'zod';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { found } from '../http-error';
import { centsOf, money, type Records } from './records';

const customer_id = z.string();

export const customerEndpoints = ({ customers }: Records): SandboxEndpoint[] => [
  endpoint('GET /customers/:customer_id', { customer_id }, (fields) => {
    const { balanceCents, messages } = found(customers, fields.customer_id);
    return { balance: money(balanceCents), messages };
  }),

  endpoint(
    'POST /customers/:customer_id/credits',
    { customer_id, amount: z.number().positive() },
    (fields) => {
      const cents = centsOf(fields.amount);
      found(customers, fields.customer_id).balanceCents += cents;
      return { message: `${money(cents)} was credited to ${fields.customer_id}.` };
    },
  ),

  endpoint('POST /identity/check', { customer_id, date_of_birth: z.string() }, (fields) =>
    customers.get(fields.customer_id)?.dateOfBirth === fields.date_of_birth
      ? { verdict: 'verified', message: 'The customer is who they say they are.' }
      : { verdict: 'mismatch', message: 'The details match no customer.' },
  ),

  endpoint(
    'POST /notifications',
    { customer_id, message: z.string() },
    (fields) => {
      const count = found(customers, fields.customer_id).messages.push(fields.message);
      return { message: `Message ${count} was delivered to ${fields.customer_id}.` };
    },
    { idempotent: true },
  ),
];
