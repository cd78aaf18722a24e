import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { traceIds } from './tracing';

export type { Logger };

const QUOTED = /["'`].*["'`]/s;

/**
 * Parsers and Postgres quote the input that they refuse, and attach rows to their errors. So an
 * error is logged as its type, its code, its stack frames and the unquoted part of its message.
 */
export function describeError(error: unknown, depth = 0): object {
  if (!(error instanceof Error)) return { type: typeof error };
  const { name, message, stack = '', cause, code } = error as NodeJS.ErrnoException;
  const quotesOnlyNames = /^(42|3D|3F|28)...$/.test(String(code)); // SQLSTATE classes
  return {
    type: name,
    code,
    message: quotesOnlyNames ? message : message.replace(QUOTED, '"…"'),
    stack: stack.replace(message, '').match(/(?<=^ {4}at ).*/gm),
    cause: cause !== undefined && depth < 3 ? describeError(cause, depth + 1) : undefined,
  };
}

/** JSON lines on standard output. Pass errors as `err`, and a run's id as `run_id`. */
export const log: Logger = pino(
  {
    base: undefined,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    serializers: { err: (error) => describeError(error) },
    mixin: traceIds,
  },
  destination({ sync: true }),
);
