const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

/** A length of time in its two largest units, rounded down so that a deadline never looks later. */
export function duration(ms: number): string {
  const index = UNITS.findIndex(([, size]) => ms >= size);
  const [unit, smaller] = [UNITS[index], UNITS[index + 1]];
  if (!unit) return `${Math.floor(ms)} ms`;
  if (!smaller) return `${Math.floor(ms / 100) / 10} s`;
  const rest = Math.floor((ms % unit[1]) / smaller[1]);
  return `${Math.floor(ms / unit[1])} ${unit[0]}${rest > 0 ? ` ${rest} ${smaller[0]}` : ''}`;
}

export const wholeMinutes = (ms: number): string =>
  ms < 60_000 ? 'under a minute' : duration(ms - (ms % 60_000));

export const msBetween = (from: string, to: string): number =>
  Math.max(0, Date.parse(to) - Date.parse(from));
