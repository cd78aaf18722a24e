import type { JsonText } from '@interlock/json';
import type { Document } from '../documents/document';
import { milliseconds } from '../yaml/fields';

/** What a send of one signal is checked against. */
export interface PreparedSignal {
  readonly id: string;
  readonly version: number;
  readonly senderClaims: string[];
  readonly senderRoles: string[];
  readonly schemaJson?: JsonText;
  readonly keepMs: number;
  readonly broadcast: boolean;
}

export const prepareSignal = (
  { id, content }: Document<'signal'>,
  version: number,
): PreparedSignal => ({
  id,
  version,
  senderClaims: content.senders.claims ?? [],
  senderRoles: content.senders.roles ?? [],
  schemaJson: content.schema,
  keepMs: milliseconds(content.keep),
  broadcast: content.broadcast,
});
