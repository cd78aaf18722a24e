/** A 4xx answer. Fastify reads `statusCode` from whatever a handler throws. */
export class HttpError extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

export function found<T>(records: ReadonlyMap<string, T>, id: string): T {
  const record = records.get(id);
  if (record === undefined) throw new HttpError(404, `There is no "${id}".`);
  return record;
}
