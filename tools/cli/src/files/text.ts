import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import { Failure } from '../failure';

/** No server can be set to take more. */
export const LARGEST_TEXT = 128 * 2 ** 20;

export function unreadable(path: string, error: unknown): Failure {
  const { code, errno = 0, message } = error as NodeJS.ErrnoException;
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
    return new Failure('NOT_UTF8', `${path} is not UTF-8 text; save it with the UTF-8 encoding`);
  }
  const reason = code === 'EISDIR' ? 'it is a folder' : getSystemErrorMap().get(errno)?.[1];
  return new Failure('UNREADABLE_FILE', `cannot read ${path}: ${reason ?? message}`);
}

/** Reads at most one byte past `limit`, which is enough to tell that a file is too large. */
export async function readBytes(path: string, limit: number): Promise<Buffer> {
  try {
    return await buffer(path === '-' ? process.stdin : createReadStream(path, { end: limit }));
  } catch (error) {
    throw unreadable(path, error);
  }
}

export async function readText(path: string): Promise<string> {
  const bytes = await readBytes(path, LARGEST_TEXT);
  if (bytes.length > LARGEST_TEXT) throw new Failure('TOO_LARGE', `${path} is larger than 128 MiB`);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    throw unreadable(path, error);
  }
}
