import { createHash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { internal } from '@interlock/proto';
import type { LimitSettings, WebhookSettings } from '@interlock/settings';
import { decodeBody } from '../http/read-body';
import { admitJson } from '../operations/limits';
import { nameReader, readsHeaders } from './expressions';
import { type Signature, signedDigest } from './signature';

const BODY = { what: 'The body', code: 'INVALID_REQUEST', envelope: 0 } as const;

/** A request whose signature has been verified. */
export interface Delivery {
  readonly name: string;
  readonly webhook: WebhookSettings;
  readonly signature: Signature;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export function signalOf(
  { name, webhook, signature, headers, body }: Delivery,
  limits: LimitSettings,
): internal.SendSignalRequest {
  const data = admitJson(decodeBody(body), BODY, limits);
  const read = nameReader(data, headers);
  const idSource = webhook.id ?? (signature.id && "headers['webhook-id']");
  // An id stops a replay only if the replayer cannot change it, and only while it is remembered.
  const idStopsReplays = signature.timestamp && !(webhook.id && readsHeaders(webhook.id));
  return {
    webhook: {
      namespace: webhook.namespace,
      name,
      signedDigest: idStopsReplays ? '' : signedDigest(signature, body),
    },
    signal: webhook.signal,
    key: read('key', webhook.key),
    dataJson: data,
    idempotencyKey: idSource
      ? read('id', idSource)
      : createHash('sha256').update(body).digest('hex'),
  };
}
