import type { Problem } from '@interlock/api';
import { EXIT, CommandError } from '../command-error';

export class ApiRefusal extends CommandError {
  constructor(
    readonly problem: Problem,
    /** The body as it came. */
    readonly text: string,
  ) {
    const isTransient = problem.code === 'OVERLOADED' || problem.code === 'UNAVAILABLE';
    super(problem.code, problem.detail, isTransient ? EXIT.unavailable : EXIT.refused);
  }
}

/** The response may come from a proxy, or from another program altogether. */
export async function refusalOf(response: Response): Promise<CommandError> {
  const text = await response.text();
  if (response.headers.get('content-type')?.startsWith('application/problem+json')) {
    return new ApiRefusal(JSON.parse(text) as Problem, text);
  }
  return unexpectedReply(response);
}

export function unexpectedReply({ url, status }: Response): CommandError {
  const message = `${new URL(url).origin} answered HTTP ${status}, and not as Interlock does`;
  return [502, 503, 504].includes(status)
    ? new CommandError('UNAVAILABLE', message, EXIT.unavailable)
    : new CommandError('UNEXPECTED_REPLY', `${message}; check INTERLOCK_URL`);
}
