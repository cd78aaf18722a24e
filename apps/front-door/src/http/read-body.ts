import type { IncomingMessage } from 'node:http';
import { invalidRequest, type ServiceError } from '@interlock/service';
import type { Reservation } from '../callers/capacity';
import { type SizeLimit, tooLarge } from '../operations/limits';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/**
 * Reads a body within its limit and the replica's capacity. The rest of a refused body is
 * dropped as it arrives: if we closed the connection, many clients would not see the refusal.
 */
export async function readBytes(
  request: IncomingMessage,
  limit: SizeLimit,
  reservation: Reservation,
): Promise<Buffer> {
  if (Number(request.headers['content-length']) > limit.bytes) throw tooLarge('The request', limit);

  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise<void>((resolve, reject) => {
    const keep = (chunk: Buffer): void => {
      try {
        if ((size += chunk.length) > limit.bytes) throw tooLarge('The request', limit);
        reservation.addBytes(chunk.length);
        chunks.push(chunk);
      } catch (error) {
        request.off('data', keep);
        chunks.length = 0;
        const refusal = error as ServiceError;
        reject(refusal);
      }
    };
    const cutShort = (): void => reject(invalidRequest('The request ended before its body did.'));
    if (request.destroyed) return cutShort();
    request.on('data', keep).on('end', resolve).on('error', cutShort);
  });
  return Buffer.concat(chunks.splice(0), size);
}

export function decodeBody(bytes: Buffer): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw invalidRequest('The body is not UTF-8 text.');
  }
}

export const readBody = (
  request: IncomingMessage,
  limit: SizeLimit,
  reservation: Reservation,
): Promise<string> => readBytes(request, limit, reservation).then(decodeBody);
