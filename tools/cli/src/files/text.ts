import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import { checkJson, kindOf, RawJson } from '@interlock/json';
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

/** Reads an option that is a JSON object, `@FILE`, or `@-` for standard input. */
export async function readJsonOption(
  option: string,
  value: string,
  code: string,
): Promise<RawJson> {
  const isFile = value.startsWith('@');
  const source = isFile ? value.slice(1) : option;
  const text = isFile ? await readText(source) : value;
  if (!text.trim()) throw new Failure(code, `${source} is empty; it must hold a JSON object`);

  // How deep is too deep is the server's setting.
  const checked = checkJson(text, Infinity);
  if (checked.ok && kindOf(checked.json) === 'object') return new RawJson(checked.json);
  const problem = checked.ok
    ? `it is a JSON ${kindOf(checked.json)}, not an object`
    : checked.problem.message;
  const hint = !isFile && /\.json$/i.test(value) ? `; to read that file, write @${value}` : '';
  throw new Failure(code, `${source}: ${problem.replace(/\s+/g, ' ')}${hint}`);
}
