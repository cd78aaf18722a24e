import { checkJson, kindOf, RawJson } from '@interlock/json';
import { parse, type ParseError } from 'jsonc-parser';
import { CommandError } from '../command-error';
import { readText } from './text';

/** The server has its own, lower limit. */
const DEEPEST = 1000;

/** `JSON.parse` names no line. */
function placeOfFault(text: string): string {
  const faults: ParseError[] = [];
  parse(text, faults, { disallowComments: true });
  const lines = text.slice(0, faults[0]?.offset).split(/\r\n?|\n/);
  return `:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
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
  if (!text.trim()) throw new CommandError(code, `${source} is empty; it must hold a JSON object`);

  const checked = checkJson(text, DEEPEST);
  if (checked.ok) {
    if (kindOf(checked.json) === 'object') return new RawJson(checked.json);
    throw new CommandError(code, `${source}: it is a JSON ${kindOf(checked.json)}, not an object`);
  }
  const place = isFile && checked.problem.code === 'NOT_JSON' ? placeOfFault(text) : '';
  const hint = !isFile && /\.json$/i.test(value) ? `; to read that file, write @${value}` : '';
  throw new CommandError(
    code,
    `${source}${place}: ${checked.problem.message.replace(/\s+/g, ' ')}${hint}`,
  );
}
