import { fieldsOf, itemsOf, type JsonText, kindOf, textOf } from '@interlock/json';

export interface Chunk {
  readonly corpus: string;
  readonly id: string;
  readonly text: string;
}

/** The chunks of a search reply, or undefined if it is not `{chunks: [{id, text}]}`. */
export function chunksOf(corpus: string, reply: JsonText): Chunk[] | undefined {
  const list = fieldsOf(reply).get('chunks');
  if (!list || kindOf(list) !== 'array') return undefined;
  const chunks: Chunk[] = [];
  for (const fields of itemsOf(list).map(fieldsOf)) {
    const [id, text] = [fields.get('id'), fields.get('text')];
    if (!id || !text || kindOf(text) !== 'string') return undefined;
    chunks.push({ corpus, id: textOf(id), text: textOf(text) });
  }
  return chunks;
}

export const chunkNote = ({ corpus, id, text }: Chunk): string => `[${corpus}:${id}] ${text}`;

/**
 * The chunks that fit, in their given order. They are chosen rank by rank, so that a long first
 * corpus cannot crowd out the best of the next. If none fits whole, the best is cut to fit.
 */
export function pack(corpora: readonly (readonly Chunk[])[], budget: number): Chunk[] {
  const byRank = corpora
    .flatMap((chunks) => chunks.map((chunk, rank) => ({ chunk, rank })))
    .sort((a, b) => a.rank - b.rank);
  const chosen = new Set<Chunk>();
  let room = budget;
  for (const { chunk } of byRank) {
    const size = chunkNote(chunk).length;
    if (size > room) continue;
    chosen.add(chunk);
    room -= size;
  }
  const best = byRank[0]?.chunk;
  if (chosen.size > 0 || !best) return corpora.flat().filter((chunk) => chosen.has(chunk));
  const textRoom = Math.max(0, budget - chunkNote({ ...best, text: '…' }).length);
  return [{ ...best, text: `${best.text.slice(0, textRoom)}…` }];
}
