/** A price in cents with tax added, to the nearest cent. */
export function withTax(cents, percent) {
  return Math.round((cents * (100 + percent)) / 100);
}
