import { indentJson } from '@interlock/json';
import { escapeMatches } from '@interlock/text';
import colours from 'picocolors';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** A piece of a line. `undefined` and `false` are left out, and add no space. */
export type LinePart =
  string | { readonly text: string; readonly style: Style } | undefined | false;

const styled =
  (style: Style) =>
  (text: string): LinePart => ({ text, style });
export const bold = styled('bold');
export const dim = styled('dim');
export const red = styled('red');
export const green = styled('green');
export const yellow = styled('yellow');
export const cyan = styled('cyan');

/** What could move the cursor, start a line, reorder the text around it or be lost in UTF-8. */
const UNSAFE = /(?!\t)[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

export const escapeControls = (text: string): string => escapeMatches(text, UNSAFE);

const textOf = (part: LinePart): string => (typeof part === 'object' ? part.text : part || '');

/**
 * All of the CLI's output passes through here, so that no data can send control codes to the
 * terminal.
 */
export class Printer {
  readonly #paint: ReturnType<typeof colours.createColors>;

  constructor(private readonly stream: NodeJS.WriteStream) {
    const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
    const wanted = FORCE_COLOR ? FORCE_COLOR !== '0' : stream.isTTY === true && TERM !== 'dumb';
    this.#paint = colours.createColors(wanted && !NO_COLOR);
  }

  line(...parts: LinePart[]): void {
    const shown = parts
      .filter((part) => part !== undefined && part !== false)
      .map((part) => {
        const text = escapeControls(textOf(part));
        return typeof part === 'object' ? this.#paint[part.style](text) : text;
      });
    this.stream.write(`${shown.join(' ')}\n`);
  }

  /**
   * Text of several lines. With an indent, no line of data can be mistaken for the CLI's own
   * output.
   */
  block(text: string, indent = ''): void {
    const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
    this.stream.write(lines.map((line) => `${indent}${escapeControls(line)}\n`).join(''));
  }

  json(text: string): void {
    this.block(indentJson(text));
  }

  table(heads: readonly string[], rows: readonly LinePart[][]): void {
    const all = [heads.map(dim), ...rows];
    const widths = heads.map((_, column) =>
      all.reduce((widest, row) => Math.max(widest, escapeControls(textOf(row[column])).length), 0),
    );
    for (const row of all) {
      const cells = row.map((cell, column) => {
        const text = escapeControls(textOf(cell));
        const padded = column < row.length - 1 ? text.padEnd((widths[column] ?? 0) + 1) : text;
        return typeof cell === 'object' ? { ...cell, text: padded } : padded;
      });
      this.line(...cells);
    }
  }
}

export const out = new Printer(process.stdout);
export const err = new Printer(process.stderr);

/**
 * Loading locale data noticeably slows a short command, so only a number that needs separators uses
 * it.
 */
export const counted = (count: number, noun: string): string =>
  `${count < 1000 ? count : count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
