import * as z from 'zod';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { found, HttpError } from '../http-error';
import type { Records } from './records';

const [as_of, ids] = [z.string(), z.array(z.string())];

export const accountEndpoints = ({ accounts, reviewTasks }: Records): SandboxEndpoint[] => [
  endpoint('GET /accounts/due', { as_of }, (fields) => ({
    account_ids: [...accounts].flatMap(([id, { reviewedAsOf }]) =>
      reviewedAsOf === fields.as_of ? [] : [id],
    ),
  })),

  endpoint('POST /accounts/:account_id/reviews', { account_id: z.string(), as_of }, (fields) => {
    const account = found(accounts, fields.account_id);
    if (account.damaged) throw new HttpError(422, "The account's record is damaged.");
    account.reviewedAsOf = fields.as_of;
    return { account_id: fields.account_id, flagged: account.unusual };
  }),

  endpoint(
    'POST /review-tasks',
    { as_of, flagged: ids, not_reviewed: ids },
    ({ flagged, not_reviewed }) => {
      const id = `task-${reviewTasks.size + 1}`;
      reviewTasks.set(id, { flagged, not_reviewed });
      return { task_id: id };
    },
    { idempotent: true },
  ),
];
