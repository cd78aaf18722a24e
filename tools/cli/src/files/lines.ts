/** Splits at line feeds alone. `readline` also splits at characters that a JSON string may hold. */
export async function* linesOf(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = '';
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    yield* lines;
  }
  if (unfinished) yield unfinished;
}
