import * as z from 'zod';
import { Duration, Flag } from '../yaml/fields';
import { Description, Id, JsonSchema, Names } from './terms';

const Senders = z
  .strictObject({
    claims: Names.min(1).optional().describe('A sender must have all of these.'),
    roles: Names.min(1).optional().describe('A sender must have one of these.'),
  })
  .refine(({ claims, roles }) => claims ?? roles, 'needs "claims" or "roles"')
  .meta({ minProperties: 1 });

export const SignalDocument = z.strictObject({
  signal: Id.describe('A message from outside that a run can wait for.'),
  description: Description,
  senders: Senders.describe('Who may send it.'),
  schema: JsonSchema.optional().describe('A schema for its data.'),
  keep: Duration.default('30d').describe('How long it is stored until a run takes it.'),
  broadcast: Flag.default(false).describe('Every run takes it once, not only the first.'),
});
export type SignalDocument = z.infer<typeof SignalDocument>;
