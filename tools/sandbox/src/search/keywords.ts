const FILLER = new Set(
  `a an and any are as at be by can do does for from has have how in is it its long many may not of
  on or our that the their this to use was we what when where which who why will with you your`.split(
    /\s+/,
  ),
);

/** The words of a text that carry its meaning, in lower case. */
export const keywordsOf = (text: string): string[] =>
  (text.toLowerCase().match(/\p{L}+/gu) ?? []).filter((word) => !FILLER.has(word));

/** The prose in a JSON value. Ids and dates such as `card-1` say nothing of the subject. */
export function proseOf(value: unknown): string[] {
  if (typeof value === 'string') return /^\S*\d\S*$/.test(value) ? [] : [value];
  return typeof value === 'object' && value ? Object.values(value).flatMap(proseOf) : [];
}
