import { Composer, type CST, type Document, Lexer, type LineCounter, Parser } from 'yaml';
import { quoted } from '../problems';
import { Refusal } from './refusal';

/** The parser keeps some hundred bytes for each token, so size alone does not bound its memory. */
const MOST_TOKENS = 1_000_000;

function* tokensOf(text: string, lines: LineCounter, nesting: number): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  let count = 0;
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'directive' && !/^%YAML\s+1\.2\b/.test(token.source)) {
        const message = `${quoted(token.source)} would change what values mean; files are YAML 1.2, so remove this line`;
        throw new Refusal(token.offset, 'YAML_VERSION', message);
      }
      if (token.type === 'error') throw new Refusal(token.offset, 'SYNTAX', token.message);
      yield token;
    }
    // The stack also holds the document and the scalar that is being read.
    if (parser.stack.length > nesting + 2) {
      throw new Refusal(parser.offset, 'TOO_DEEP', `this nests more than ${nesting} levels deep`);
    }
    if ((count += 1) > MOST_TOKENS) {
      const message = `the file has more than ${MOST_TOKENS} tokens; split it`;
      throw new Refusal(parser.offset, 'TOO_LARGE', message);
    }
  }
  yield* parser.end();
}

const NEEDS_QUOTES = 'put text that holds ": " or starts with a symbol such as ! or @ in quotes';

const HINTS: Readonly<Record<string, string>> = {
  TAG_RESOLVE_FAILED: `tags are not supported, so ${NEEDS_QUOTES}`,
  BLOCK_AS_IMPLICIT_KEY: `check the indentation, and ${NEEDS_QUOTES}`,
  BAD_SCALAR_START: NEEDS_QUOTES,
};

/** Syntax trees whose scalars are all still text. Throws `Refusal` at the first fault. */
export function* syntaxTrees(
  text: string,
  lines: LineCounter,
  nesting: number,
): Generator<Document.Parsed> {
  // The library compares every pair of keys; `ValueReader` finds repeats in linear time.
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, resolveKnownTags: false });
  for (const tree of composer.compose(tokensOf(text, lines, nesting))) {
    const [fault] = [...tree.errors, ...tree.warnings].sort((a, b) => a.pos[0] - b.pos[0]);
    if (fault) {
      const message = [fault.message.slice(0, 200), HINTS[fault.code]].filter(Boolean).join('; ');
      throw new Refusal(fault.pos[0], 'SYNTAX', message);
    }
    yield tree;
  }
}
