import type { HttpReply } from '../http/endpoint';

/**
 * A reply that has already been read, as a `fetch` response. It gives its body as text and has no
 * stream, because creating a web stream is slow on Node 20.
 */
export class BufferedResponse extends Response {
  readonly #bytes: Buffer;

  constructor({ status, headers, body }: HttpReply) {
    super(null, {
      status,
      headers: Object.entries(headers).map(([name, value]): [string, string] => [
        name,
        String(value),
      ]),
    });
    this.#bytes = body;
  }

  override text(): Promise<string> {
    return Promise.resolve(this.#bytes.toString());
  }
}
