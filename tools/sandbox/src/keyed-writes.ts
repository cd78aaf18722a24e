import { HttpError } from './http-error';

/** Keeps each write's reply by its idempotency key, so that a `reconcile` tool can look it up. */
export class KeyedWrites {
  readonly #replies = new Map<string | undefined, object>();
  readonly #voided = new Set<string | undefined>();

  apply(key: string | undefined, write: () => object): object {
    if (key && this.#voided.has(key)) {
      throw new HttpError(410, 'This idempotency key has been voided.');
    }
    const reply = write();
    if (key) this.#replies.set(key, reply);
    return reply;
  }

  /** The write may still be on its way, so its key is voided before we say that it is not done. */
  reconcile(key: string | undefined): object {
    const output = this.#replies.get(key);
    if (output) return { done: true, output };
    this.#voided.add(key);
    return { done: false, voided: true };
  }
}
