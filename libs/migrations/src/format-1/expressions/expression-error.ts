/** An expression that does not parse, or has no value in its scope. */
export class ExpressionError extends Error {}
