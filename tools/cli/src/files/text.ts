import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import { CommandError } from '../command-error';

/** The largest size limit that a server's settings allow. */
export const LARGEST_TEXT = 128 * 2 ** 20;

export function unreadable(path: string, error: unknown): CommandError {
  const { code, errno = 0, message } = error as NodeJS.ErrnoException;
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
    return new CommandError(
      'NOT_UTF8',
      `${path} is not UTF-8 text; save it with the UTF-8 encoding`,
    );
  }
  const reason = code === 'EISDIR' ? 'it is a folder' : getSystemErrorMap().get(errno)?.[1];
  return new CommandError('UNREADABLE_FILE', `cannot read ${path}: ${reason ?? message}`);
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
  if (bytes.length > LARGEST_TEXT)
    throw new CommandError('TOO_LARGE', `${path} is larger than 128 MiB`);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    throw unreadable(path, error);
  }
}
