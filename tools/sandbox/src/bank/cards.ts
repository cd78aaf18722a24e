import * as z from 'zod';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { found, HttpError } from '../http-error';
import type { Records } from './records';

const card_id = z.string();

export const cardEndpoints = ({ cards }: Records): SandboxEndpoint[] => [
  endpoint('GET /cards/:card_id', { card_id }, (fields) => found(cards, fields.card_id)),

  endpoint('GET /cards/:card_id/limits', { card_id, customer_id: z.string() }, (fields) => {
    const card = cards.get(fields.card_id);
    if (card?.owner !== fields.customer_id) {
      return { verdict: 'denied', message: 'The customer holds no such card.' };
    }
    return card.status === 'closed'
      ? { verdict: 'denied', message: 'The card is closed.' }
      : { verdict: 'allowed', message: 'The customer may freeze this card.' };
  }),

  endpoint(
    'POST /cards/:card_id/freeze',
    { card_id, reason: z.string() },
    (fields) => {
      const card = found(cards, fields.card_id);
      if (card.status === 'closed') throw new HttpError(409, 'The card is closed.');
      const already = card.status === 'frozen' ? 'was already' : 'is now';
      card.status = 'frozen';
      const message = `Card ${fields.card_id} ${already} frozen (${fields.reason}).`;
      return { status: card.status, message };
    },
    { idempotent: true },
  ),
];
