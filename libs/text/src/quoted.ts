/** Control and invisible characters, which would move a terminal's cursor or hide a typo. */
const UNPRINTABLE = /(?! )[\p{C}\p{Z}]/gu;

export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);

/** A name or value from outside, as it stands in a message. */
export const quoted = (text: string): string =>
  `"${printable(text.length > 100 ? `${text.slice(0, 100)}…` : text)}"`;

export const listed = (texts: readonly string[]): string =>
  texts.slice(0, 20).map(quoted).join(', ') + (texts.length > 20 ? ', …' : '');
