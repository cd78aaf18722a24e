import { checkJson, RawJson } from '@interlock/json';

/** JSON text to send as it is written: a whole goal, or one number such as `rawJson('10.10')`. */
export function rawJson(text: string): RawJson {
  const checked = checkJson(text, Infinity);
  if (!checked.ok)
    throw new SyntaxError(`rawJson cannot take this text: ${checked.problem.message}`);
  return new RawJson(checked.json);
}
