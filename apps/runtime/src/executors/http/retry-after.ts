import type { IncomingHttpHeaders } from 'node:http';

const NUMBER = /^\d+(\.\d+)?$/;
const WITH_ZONE = /^[A-Z][a-z]{2,8}, \d\d[ -][A-Z][a-z]{2}[ -]\d{2,4} \d\d:\d\d:\d\d GMT$/;
const ASCTIME = /^[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \d{4}$/;

/** A century. Any longer wait means the same, and could not be added to a date. */
export const LONGEST_WAIT_MS = 100 * 365 * 86_400_000;

/** The three forms of RFC 9110, 5.6.7. `Date.parse` alone would find a date in "wait 2099". */
function dateOf(text: string): number {
  if (WITH_ZONE.test(text)) return Date.parse(text);
  return ASCTIME.test(text) ? Date.parse(`${text} GMT`) : NaN;
}

const valuesOf = (header: string | string[] = []): string[] =>
  [header].flat().map((value) => value.trim());

function longest(waits: readonly number[]): number | undefined {
  const known = waits.filter((ms) => !Number.isNaN(ms));
  if (known.length === 0) return undefined;
  return Math.min(Math.ceil(Math.max(0, ...known)), LONGEST_WAIT_MS);
}

/**
 * The wait that a reply asks for, in milliseconds. `retry-after-ms` comes first, as in OpenAI's and
 * Azure's clients. A value that cannot be read asks for nothing.
 */
export function readRetryAfter(headers: IncomingHttpHeaders, now: number): number | undefined {
  const exact = valuesOf(headers['retry-after-ms']).filter((value) => NUMBER.test(value));
  // A date is on the server's clock, which may differ from ours.
  const sentAt = dateOf(String(headers.date)) || now;
  const usual = valuesOf(headers['retry-after']).map((value) =>
    NUMBER.test(value) ? Number(value) * 1000 : dateOf(value) - sentAt,
  );
  return longest(exact.map(Number)) || longest(usual);
}
