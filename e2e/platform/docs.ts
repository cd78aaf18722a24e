import { readFileSync } from 'node:fs';

export const readPage = (name: string) => readFileSync(`docs/${name}.md`, 'utf8');

/** The page's fenced blocks in one language. */
export const blocksOf = (name: string, language: string) =>
  [...readPage(name).matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(([, tag, text]) =>
    tag === language ? [text] : [],
  );
