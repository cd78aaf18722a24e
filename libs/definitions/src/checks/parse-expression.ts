import { type CompiledExpression, compileExpression, ExpressionError } from '@interlock/plan';

const LONGEST_EXPRESSION = 10_000;

export const NO_CALENDARS = "business_days works only in a workflow's own expressions";

/** The compiled expression, or why it is not CEL. */
export function parseExpression(source: string): CompiledExpression | string {
  if (source.length > LONGEST_EXPRESSION)
    return `it is longer than ${LONGEST_EXPRESSION} characters`;
  try {
    return compileExpression(source);
  } catch (error) {
    if (error instanceof ExpressionError) return error.message.slice(-300);
    throw error;
  }
}

/** Undefined for an invalid expression. Another check reports its error. */
export function validExpression(source: string | undefined): CompiledExpression | undefined {
  const expression = source === undefined ? undefined : parseExpression(source);
  return typeof expression === 'string' ? undefined : expression;
}
