import type { Problem } from '@interlock/api';
import { EXIT, Failure } from '../failure';

export class ApiRefusal extends Failure {
  constructor(
    readonly problem: Problem,
    /** The body as it came. */
    readonly text: string,
  ) {
    const isPassing = problem.code === 'OVERLOADED' || problem.code === 'UNAVAILABLE';
    super(problem.code, problem.detail, isPassing ? EXIT.unavailable : EXIT.refused);
  }
}

/** What answers may be a proxy, or another program altogether. */
export async function refusalOf(response: Response): Promise<Failure> {
  const text = await response.text();
  if (response.headers.get('content-type')?.startsWith('application/problem+json')) {
    return new ApiRefusal(JSON.parse(text) as Problem, text);
  }
  return strangeReply(response);
}

export function strangeReply({ url, status }: Response): Failure {
  const message = `${new URL(url).origin} answered HTTP ${status}, and not as Interlock does`;
  return [502, 503, 504].includes(status)
    ? new Failure('UNAVAILABLE', message, EXIT.unavailable)
    : new Failure('UNEXPECTED_REPLY', `${message}; check INTERLOCK_URL`);
}
