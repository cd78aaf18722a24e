import { EXIT, type ExitCode, CommandError } from '../command-error';
import { ApiRefusal } from '../remote/refusal';
import { dim, err, out, red } from './print';
import { printProblem } from './problems';

/** Says why a command failed, and gives the exit code for it. */
export function reportFailure(error: unknown, alsoAsJson = false): ExitCode {
  if (!(error instanceof Error)) throw error;
  if (error.name === 'SettingsError') {
    err.block(error.message);
    return EXIT.refused;
  }
  // Our own errors and the system's have a code. Any other error is a bug, so print its stack.
  if (!('code' in error) || typeof error.code !== 'string') {
    err.block(error.stack ?? error.message);
    return EXIT.refused;
  }

  if (alsoAsJson) {
    out.json(
      error instanceof ApiRefusal
        ? error.text
        : JSON.stringify({ code: error.code, detail: error.message }),
    );
  }
  const problem = error instanceof ApiRefusal ? error.problem : undefined;
  for (const placed of problem?.problems ?? []) printProblem(err, placed);
  const [first, ...rest] = error.message.replace(`${error.code}: `, '').split('\n');
  err.line(red(error.code), first);
  if (rest.length > 0) err.block(rest.join('\n'), '  ');
  const moves = problem?.run?.decision?.moves.map(({ move }) => move);
  if (moves) err.line(dim('your moves:'), moves.join(', ') || 'none');
  return error instanceof CommandError ? error.exitCode : EXIT.refused;
}
