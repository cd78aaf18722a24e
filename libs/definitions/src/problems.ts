import { printable } from '@interlock/text';

export interface Location {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export interface Problem extends Location {
  readonly severity: 'error' | 'warning';
  readonly code: string;
  readonly message: string;
}

export type DocumentPath = readonly PropertyKey[];

type Locate = (path: DocumentPath, part?: 'key') => Location;

/** A position in a document. Its line is looked up only when a problem is reported there. */
export class Place {
  constructor(
    private readonly locate: Locate,
    private readonly path: DocumentPath = [],
  ) {}

  at(...steps: DocumentPath): Place {
    return new Place(this.locate, [...this.path, ...steps]);
  }

  get location(): Location {
    return this.locate(this.path);
  }

  /** Where the key stands, for a problem with the key and not its value. */
  get key(): Location {
    return this.locate(this.path, 'key');
  }
}

const MAX_PROBLEMS = 1000;

/** Collects problems, once each: routes that share a workflow would report its errors again. */
export class Problems {
  private readonly found = new Map<string, Problem>();
  private readonly kept = { error: 0, warning: 0 };
  private errors = 0;

  /** Counts repeats too, so comparing it before and after a step tells whether that step failed. */
  get errorCount(): number {
    return this.errors;
  }

  error(where: Place | Location, code: string, message: string): void {
    this.report(where, 'error', code, message);
  }

  warning(where: Place | Location, code: string, message: string): void {
    this.report(where, 'warning', code, message);
  }

  report(
    where: Place | Location,
    severity: Problem['severity'],
    code: string,
    message: string,
  ): void {
    if (severity === 'error') this.errors += 1;
    if (this.kept[severity] === MAX_PROBLEMS) return;
    const { file, line, column } = where instanceof Place ? where.location : where;
    const problem = { file, line, column, severity, code, message };
    const key = JSON.stringify(problem);
    if (!this.found.has(key)) this.kept[severity] += 1;
    this.found.set(key, problem);
  }

  add(problems: readonly Problem[]): void {
    for (const found of problems) this.report(found, found.severity, found.code, found.message);
  }

  list(): Problem[] {
    return [...this.found.values()].sort(
      (a, b) => a.file.localeCompare(b.file) || a.line - b.line || a.column - b.column,
    );
  }
}

export const formatProblem = ({ file, line, column, severity, code, message }: Problem): string =>
  printable(
    `${file}:${line}:${column}: ${code} ${severity === 'error' ? '' : 'warning: '}${message}`,
  );
