/** Spells what a global pattern matches as JSON would, so that JSON stays the same JSON. */
export const escapeMatches = (text: string, pattern: RegExp): string =>
  text.replace(pattern, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The breaks that JSON leaves unescaped inside a string. */
const RARE_BREAKS = /[\u0085\u2028\u2029]/g;

/** JSON on one line, whatever a reader takes for the end of one. */
export const oneLine = (json: string): string => escapeMatches(json, RARE_BREAKS);
