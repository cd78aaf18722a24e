import { createScanner } from 'jsonc-parser';
import { type JsonText, quote, trustJson } from './json-text';
import { Token } from './tokens';

export interface JsonProblem {
  readonly code: 'NOT_JSON' | 'TOO_DEEP' | 'REPEATED_KEY';
  readonly message: string;
}

export type CheckedJson =
  | { readonly ok: true; readonly json: JsonText }
  | { readonly ok: false; readonly problem: JsonProblem };

const refuse = (code: JsonProblem['code'], message: string): CheckedJson => ({
  ok: false,
  problem: { code, message },
});

/**
 * Checks text from outside. A repeated key is refused because two readers could pick different
 * values, so that the amount a schema checked would not be the amount a service pays.
 */
export function checkJson(text: string, maxDepth = 100): CheckedJson {
  const scanner = createScanner(text, true);
  const open: (Set<string> | undefined)[] = [];
  const pieces: string[] = [];
  let [pieceStart, pieceEnd, lastString] = [0, 0, ''];

  for (let token: number = scanner.scan(); token !== Token.end; token = scanner.scan()) {
    if (scanner.getTokenOffset() !== pieceEnd) {
      pieces.push(text.slice(pieceStart, pieceEnd));
      pieceStart = scanner.getTokenOffset();
    }
    pieceEnd = scanner.getPosition();

    if (token === Token.string) lastString = scanner.getTokenValue();
    else if (token === Token.closeObject || token === Token.closeArray) open.pop();
    else if (token === Token.openObject || token === Token.openArray) {
      if (open.push(token === Token.openObject ? new Set() : undefined) > maxDepth) {
        return refuse('TOO_DEEP', `it nests more than ${maxDepth} levels deep`);
      }
    } else if (token === Token.colon) {
      if (open.at(-1)?.has(lastString)) {
        return refuse('REPEATED_KEY', `it repeats the key ${quote(lastString.slice(0, 80))}`);
      }
      open.at(-1)?.add(lastString);
    }
  }

  try {
    JSON.parse(text);
  } catch (error) {
    return refuse('NOT_JSON', `it is not JSON: ${(error as Error).message}`);
  }
  const compact = pieces.join('') + text.slice(pieceStart, pieceEnd);
  // UTF-8 cannot carry half a surrogate pair, but its JSON escape can.
  return {
    ok: true,
    json: trustJson(compact.replace(/\p{Cs}/gu, (half) => quote(half).slice(1, -1))),
  };
}
