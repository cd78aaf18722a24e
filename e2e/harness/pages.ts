import { readFileSync } from 'node:fs';

/** A page under docs/, such as `api.md`. */
export const readPage = (page: string): string =>
  readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8');

/** A page's fenced blocks, in order. `note` is what follows the language on the fence's line. */
export const fencesOf = (page: string) =>
  [...readPage(page).matchAll(/^```(\w+) ?(.*)\n([^]*?)^```$/gm)].map(
    ([, language, note, text]) => ({ language, note, text }),
  );

export const blocksOf = (page: string, wanted: string): string[] =>
  fencesOf(page).flatMap(({ language, text }) => (language === wanted ? text : []));
