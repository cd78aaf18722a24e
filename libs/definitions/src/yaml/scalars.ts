import { RawJson, trustJson } from '@interlock/json';

/** A number or a boolean that JavaScript would print differently, such as `1.10` or `True`. */
export class TypedScalar extends RawJson {
  constructor(
    readonly typed: string,
    json = typed,
  ) {
    super(trustJson(json));
  }
}

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/**
 * What an unquoted scalar means. It is a number only when written in plain decimal, so `012345`,
 * `0x1F` and `.inf` stay the text that was typed.
 */
export function plainScalar(text: string): unknown {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (text === 'true' || text === 'false') return text === 'true';
  if (/^(True|TRUE|False|FALSE)$/.test(text)) return new TypedScalar(text, text.toLowerCase());
  const json = text.replace(/^(-?)\.(?=\d)/, (_, sign: string) => `${sign}0.`);
  if (!JSON_NUMBER.test(json)) return text;
  return String(Number(text)) === text ? Number(text) : new TypedScalar(text, json);
}
