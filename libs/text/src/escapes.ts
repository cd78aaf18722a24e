/**
 * Replaces each match of a global pattern with a `\uXXXX` escape, so that JSON text keeps its
 * meaning.
 */
export const escapeMatches = (text: string, pattern: RegExp): string =>
  text.replace(pattern, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The breaks that JSON leaves unescaped inside a string. */
const RARE_BREAKS = /[\u0085\u2028\u2029]/g;

/** JSON on one line, even for a reader that also breaks lines at Unicode separators. */
export const oneLine = (json: string): string => escapeMatches(json, RARE_BREAKS);
