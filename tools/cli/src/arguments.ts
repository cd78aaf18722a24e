import { InvalidArgumentError } from 'commander';

export const wholeNumber =
  (least: number, most = 2 ** 31 - 1) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most < 2 ** 31 - 1 ? `from ${least} to ${most}` : `of at least ${least}`;
    throw new InvalidArgumentError(`It must be a whole number ${range}.`);
  };

export const port = wholeNumber(0, 65_535);

/** Listings print versions as `v3`, so that is taken too. */
export const version = (text: string): number => wholeNumber(1)(text.replace(/^v/, ''));

export const seconds = (text: string): number => wholeNumber(0, 86_400)(text.replace(/s$/, ''));

export const list = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(/[\s,]+/).filter(Boolean),
];

/** An empty value is most often a shell variable that was not set. */
export function name(text: string): string {
  if (text.trim()) return text;
  throw new InvalidArgumentError('It must not be empty.');
}
