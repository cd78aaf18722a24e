export type ExpressionErrorCode = 'EXPRESSION_FAILED' | 'EXPRESSION_TOO_COSTLY';

/** An expression that does not parse, has no value in its scope, or has spent its budget. */
export class ExpressionError extends Error {
  readonly code: ExpressionErrorCode;

  constructor(message: string, options?: ErrorOptions & { code?: ExpressionErrorCode }) {
    super(message, options);
    this.code = options?.code ?? 'EXPRESSION_FAILED';
  }
}

/**
 * Fails an evaluation, unless `&&`, `||` or a macro does not need the value. A reason must never
 * quote the data, because people who may not see that data can read a step's error.
 */
export function fail(reason: string): never {
  // A macro may drop one such error for each item, and a stack trace costs more than all the rest.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  const error = new ExpressionError(reason);
  Error.stackTraceLimit = stackTraceLimit;
  throw error;
}
