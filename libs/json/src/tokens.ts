/** The members of jsonc-parser's `SyntaxKind`, a const enum that isolated modules cannot import. */
export const Token = {
  openObject: 1,
  closeObject: 2,
  openArray: 3,
  closeArray: 4,
  comma: 5,
  colon: 6,
  string: 10,
  number: 11,
  end: 17,
} as const;
