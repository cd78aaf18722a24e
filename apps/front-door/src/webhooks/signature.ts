import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { ServiceError } from '@interlock/service';
import type { WebhookSettings } from '@interlock/settings';

const TOLERANCE_SECONDS = 300;

/** What a request's headers claim, before anything has been verified. */
export interface Signature {
  readonly algorithm: string;
  readonly key: Buffer;
  /** The sender signed this text, and then the body. */
  readonly preamble: string;
  /** One of these must be the HMAC. A sender that is changing its secret gives several. */
  readonly candidates: readonly Buffer[];
  /** Present if the signature covers a time. */
  readonly timestamp?: string;
  /** Present if the signature covers an id. */
  readonly id?: string;
}

const invalid = (message: string): ServiceError => new ServiceError('SIGNATURE_INVALID', message);

function requireHeader(headers: IncomingHttpHeaders, name: string): string {
  const value = headers[name];
  if (typeof value === 'string' && value !== '') return value;
  throw new ServiceError('SIGNATURE_MISSING', `The request has no ${name} header.`);
}

function requireTimestamp(headers: IncomingHttpHeaders, name: string): string {
  const value = requireHeader(headers, name);
  if (/^\d{1,15}$/.test(value)) return value;
  throw invalid(`The ${name} header must be whole seconds since 1970.`);
}

function standardSignature(secret: string, headers: IncomingHttpHeaders): Signature {
  const entries = requireHeader(headers, 'webhook-signature').split(' ');
  const id = requireHeader(headers, 'webhook-id');
  const timestamp = requireTimestamp(headers, 'webhook-timestamp');
  // With a full stop in the id, the same signed bytes could be split into another id and body.
  if (id.includes('.')) throw invalid('The webhook-id header must have no full stop.');
  return {
    algorithm: 'sha256',
    key: Buffer.from(secret.slice('whsec_'.length), 'base64'),
    preamble: `${id}.${timestamp}.`,
    candidates: entries
      .filter((entry) => entry.startsWith('v1,'))
      .map((entry) => Buffer.from(entry.slice('v1,'.length), 'base64')),
    timestamp,
    id,
  };
}

/** Reads the signature's headers, so that an unsigned request is refused before its body is read. */
export function readSignature(
  { secret, hmac }: WebhookSettings,
  headers: IncomingHttpHeaders,
): Signature {
  if (!hmac) return standardSignature(secret, headers);
  const { algorithm, encoding, prefix } = hmac;
  const value = requireHeader(headers, hmac.header);
  const timestamp = hmac.timestamp_header && requireTimestamp(headers, hmac.timestamp_header);
  return {
    algorithm,
    key: Buffer.from(secret),
    preamble: timestamp ? `${timestamp}.` : '',
    candidates: value.startsWith(prefix) ? [Buffer.from(value.slice(prefix.length), encoding)] : [],
    timestamp,
  };
}

/** Node reads headers as Latin-1, so that encoding gives back the bytes that were sent. */
const preambleOf = ({ preamble }: Signature): Buffer => Buffer.from(preamble, 'latin1');

/** Throws unless the sender signed exactly these bytes, and recently. `now` is in milliseconds. */
export function verify(signature: Signature, body: Buffer, now: number): void {
  const { algorithm, key, candidates, timestamp } = signature;
  const expected = createHmac(algorithm, key).update(preambleOf(signature)).update(body).digest();
  const matches = (candidate: Buffer): boolean =>
    candidate.length === expected.length && timingSafeEqual(candidate, expected);
  if (!candidates.some(matches)) throw invalid('The signature does not match the request.');
  if (timestamp && Math.abs(now / 1000 - Number(timestamp)) > TOLERANCE_SECONDS) {
    const message = "The request's timestamp is more than five minutes from the server's clock.";
    throw new ServiceError('SIGNATURE_STALE', message);
  }
}

/** It is the same for every replay of a request, whatever is done to its other headers. */
export const signedDigest = (signature: Signature, body: Buffer): string =>
  createHash('sha256').update(preambleOf(signature)).update(body).digest('hex');
