export type Row = Record<string, string | number>;

export interface Target {
  readonly measure: string;
  readonly value: number;
  readonly wanted: string;
  readonly met: boolean;
}

/** What one scenario measured. */
export interface Finding {
  readonly rows: readonly Row[];
  /** The column to draw as bars, labelled by the first. */
  readonly chart?: string;
  /** Figures that have no target. */
  readonly also?: Record<string, number>;
  readonly targets: readonly Target[];
}

export interface BenchScenario {
  readonly about: string;
  /** `scale` is 1 for the published sizes and times, and less for a quick look. */
  measure(scale: number): Promise<Finding>;
}

export const atLeast = (measure: string, value: number, bound: number): Target => ({
  measure,
  value,
  wanted: `at least ${bound}`,
  met: value >= bound,
});

export const atMost = (measure: string, value: number, bound: number): Target => ({
  measure,
  value,
  wanted: `at most ${bound}`,
  met: value <= bound,
});

const BAR_WIDTH = 40;

export const shown = (value: string | number | undefined): string =>
  typeof value === 'number'
    ? value.toLocaleString('en', { maximumFractionDigits: value < 10 ? 2 : value < 100 ? 1 : 0 })
    : (value ?? '');

export const rangeOf = (values: readonly number[]): string =>
  `${shown(Math.min(...values))} to ${shown(Math.max(...values))}`;

function table(rows: readonly Row[]): string[] {
  const columns = Object.keys(rows[0] ?? {});
  const lines = [columns, ...rows.map((row) => columns.map((column) => shown(row[column])))];
  const widths = columns.map((_, at) => Math.max(...lines.map((cells) => cells[at]?.length ?? 0)));
  lines.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  return lines.map(
    (cells) => `| ${cells.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(' | ')} |`,
  );
}

function bars(rows: readonly Row[], column: string): string[] {
  const points = rows.map((row) => [shown(Object.values(row)[0]), Number(row[column])] as const);
  const width = Math.max(...points.map(([label]) => label.length));
  const most = Math.max(...points.map(([, value]) => value));
  return points.map(([label, value]) => {
    const bar = '█'.repeat(Math.round((BAR_WIDTH * value) / most));
    return `${label.padEnd(width)}  ${bar} ${shown(value)} ${column}`;
  });
}

export function formatFinding({ rows, chart, also = {}, targets }: Finding): string {
  const verdicts = targets.map(
    ({ measure, value, wanted, met }) =>
      `${met ? 'met   ' : 'MISSED'}  ${measure}: ${shown(value)} (${wanted})`,
  );
  const others = Object.entries(also).map(([name, value]) => `${name}: ${shown(value)}`);
  return [table(rows), chart ? bars(rows, chart) : [], others, verdicts]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
