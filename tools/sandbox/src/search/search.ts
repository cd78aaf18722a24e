import MiniSearch from 'minisearch';
import * as z from 'zod';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { found } from '../http-error';
import { keywordsOf, proseOf } from './keywords';
import { LIBRARY } from './library';

const BEST = 3;

function indexOf(passages: Readonly<Record<string, string>>): MiniSearch {
  const index = new MiniSearch({
    fields: ['id', 'text'],
    storeFields: ['text'],
    tokenize: keywordsOf,
    searchOptions: { prefix: true, fuzzy: 0.15 },
  });
  index.addAll(Object.entries(passages).map(([id, text]) => ({ id, text })));
  return index;
}

/** Ranks by BM25. A retrieve stage sends `query`, and a prefetch sends the run's `goal`. */
export function searchEndpoint(): SandboxEndpoint {
  const indexes = new Map(Object.entries(LIBRARY).map(([name, all]) => [name, indexOf(all)]));
  return endpoint(
    'POST /search',
    { collection: z.string(), query: z.string().optional(), goal: z.unknown().optional() },
    ({ collection, query, goal }) => ({
      chunks: found(indexes, collection)
        .search(query ?? proseOf(goal).join(' '))
        .slice(0, BEST)
        .map((hit) => ({ id: String(hit.id), text: String(hit.text) })),
    }),
  );
}
