import * as z from 'zod';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { money } from './records';

const RECEIPT_ABOVE_CENTS: ReadonlyMap<string, number> = new Map([
  ['travel', 5_000],
  ['meals', 2_500],
  ['equipment', 0],
]);

export const expensePolicyEndpoint: SandboxEndpoint = endpoint(
  'GET /expense-categories/:category',
  { category: z.string() },
  ({ category }) => {
    const cents = RECEIPT_ABOVE_CENTS.get(category);
    return {
      covered: cents !== undefined,
      receipt_above_cents: cents ?? 0,
      message:
        cents === undefined
          ? 'The expense policy does not cover this category.'
          : `Claims above ${money(cents)} need a receipt and a manager's approval.`,
    };
  },
);
