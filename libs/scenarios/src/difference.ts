import { diffArrays } from 'diff';

/** A line-by-line diff of the two lists, or nothing if they are the same. */
export function difference(
  expected: readonly string[],
  got: readonly string[],
): string | undefined {
  const parts = diffArrays([...expected], [...got]);
  if (!parts.some(({ added, removed }) => added || removed)) return undefined;
  return parts
    .flatMap(({ added, removed, value }) =>
      value.map((line) => `${added ? '+' : removed ? '-' : ' '} ${line}`),
    )
    .join('\n');
}
