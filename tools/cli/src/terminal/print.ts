import { indentJson } from '@interlock/json';
import { escapeMatches } from '@interlock/text';
import colours from 'picocolors';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** A piece of a line. What is absent is left out, with its space. */
export type Part = string | { readonly text: string; readonly style: Style } | undefined | false;

const styled =
  (style: Style) =>
  (text: string): Part => ({ text, style });
export const bold = styled('bold');
export const dim = styled('dim');
export const red = styled('red');
export const green = styled('green');
export const yellow = styled('yellow');
export const cyan = styled('cyan');

/** What could move the cursor, start a line, reorder the text around it or be lost in UTF-8. */
const UNSAFE = /(?!\t)[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

export const harmless = (text: string): string => escapeMatches(text, UNSAFE);

const textOf = (part: Part): string => (typeof part === 'object' ? part.text : part || '');

/** Everything that the command line prints passes through here, so no text can drive the terminal. */
export class Printer {
  readonly #paint: ReturnType<typeof colours.createColors>;

  constructor(private readonly stream: NodeJS.WriteStream) {
    const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
    const wanted = FORCE_COLOR ? FORCE_COLOR !== '0' : stream.isTTY === true && TERM !== 'dumb';
    this.#paint = colours.createColors(wanted && !NO_COLOR);
  }

  line(...parts: Part[]): void {
    const shown = parts
      .filter((part) => part !== undefined && part !== false)
      .map((part) => {
        const text = harmless(textOf(part));
        return typeof part === 'object' ? this.#paint[part.style](text) : text;
      });
    this.stream.write(`${shown.join(' ')}\n`);
  }

  /** Text of several lines. With an indent, none of them can pose as a line of ours. */
  block(text: string, indent = ''): void {
    const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
    this.stream.write(lines.map((line) => `${indent}${harmless(line)}\n`).join(''));
  }

  json(text: string): void {
    this.block(indentJson(text));
  }

  table(heads: readonly string[], rows: readonly Part[][]): void {
    const all = [heads.map(dim), ...rows];
    const widths = heads.map((_, column) =>
      all.reduce((widest, row) => Math.max(widest, harmless(textOf(row[column])).length), 0),
    );
    for (const row of all) {
      const cells = row.map((cell, column) => {
        const text = harmless(textOf(cell));
        const padded = column < row.length - 1 ? text.padEnd((widths[column] ?? 0) + 1) : text;
        return typeof cell === 'object' ? { ...cell, text: padded } : padded;
      });
      this.line(...cells);
    }
  }
}

export const out = new Printer(process.stdout);
export const err = new Printer(process.stderr);

/** Locale data takes a short command a noticeable time to load, so only a long number asks for it. */
export const counted = (count: number, noun: string): string =>
  `${count < 1000 ? count : count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
