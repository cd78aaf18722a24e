import type { ProblemCode } from '@interlock/api';

/** A refusal that the caller is meant to see. It reaches them unchanged through any number of hops. */
export class ServiceError extends Error {
  override readonly name = 'ServiceError';
  /** JSON text of any size, such as the run after a refused move. */
  readonly detailJson?: string;

  constructor(
    readonly code: ProblemCode,
    message: string,
    options: { detailJson?: string; cause?: unknown } = {},
  ) {
    super(message, options);
    this.detailJson = options.detailJson;
  }
}

export const invalidRequest = (message: string): ServiceError =>
  new ServiceError('INVALID_REQUEST', message);
