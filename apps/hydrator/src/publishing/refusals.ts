import { formatProblem, type PublicationCheck } from '@interlock/definitions';
import type { internal } from '@interlock/proto';
import { ServiceError } from '@interlock/service';

const MOST_NAMED = 20;

function describeBlockingRoutes(routes: readonly string[]): string {
  const rest = routes.length - MOST_NAMED;
  const names = routes.slice(0, MOST_NAMED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
  return `These active routes would not keep a new or tighter control: ${names}. Apply versions that keep it in the same files, or retire them with --retire (retire: true).`;
}

/** Throws unless the change is valid and this publisher may make it. */
export function requireAllowed(
  { ok, problems, weakenings, blockedBy = [] }: PublicationCheck,
  publisher: internal.Publisher | undefined,
): void {
  const [first, ...others] = problems.filter(({ severity }) => severity === 'error');
  if (!ok) {
    const more = others.length > 0 ? ` (and ${others.length} more)` : '';
    const code = first?.code === 'TOO_LARGE' ? 'TOO_LARGE' : 'INVALID_DEFINITION';
    const why =
      blockedBy.length > 0
        ? describeBlockingRoutes(blockedBy)
        : `${first && formatProblem(first)}${more}`;
    throw new ServiceError(code, `Nothing was changed. ${why}`, { problems });
  }
  if (weakenings.length > 0 && !publisher?.controlOwner) {
    const message = `This weakens a tool's safeguards, which takes the role control-owner: ${weakenings.join('; ')}.`;
    throw new ServiceError('FORBIDDEN', message);
  }
}
