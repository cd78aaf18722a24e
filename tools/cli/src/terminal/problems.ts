import { type Printer, red, yellow } from './print';

export interface PlacedProblem {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly severity?: 'error' | 'warning';
  readonly code: string;
  readonly message: string;
}

export function printProblem(printer: Printer, problem: PlacedProblem): void {
  const { file, line, column, severity, code, message } = problem;
  const [first, ...rest] = message.split('\n');
  const label = severity === 'warning' ? yellow(`${code} warning:`) : red(code);
  printer.line(`${file}:${line}:${column}:`, label, first);
  if (rest.length > 0) printer.block(rest.join('\n'), '  ');
}
