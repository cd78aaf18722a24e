import { formatProblem, type Verdict } from '@interlock/definitions';
import type { internal } from '@interlock/proto';
import { ServiceError } from '@interlock/service';

/** Throws unless the change is sound and this publisher may make it. */
export function enforce(
  { ok, problems, weakenings }: Verdict,
  publisher: internal.Publisher | undefined,
): void {
  const [first, ...others] = problems.filter(({ severity }) => severity === 'error');
  if (!ok) {
    const more = others.length > 0 ? ` (and ${others.length} more)` : '';
    const code = first?.code === 'TOO_LARGE' ? 'TOO_LARGE' : 'INVALID_DEFINITION';
    throw new ServiceError(code, `Nothing was changed. ${first && formatProblem(first)}${more}`, {
      detailJson: JSON.stringify({ problems }),
    });
  }
  if (weakenings.length > 0 && !publisher?.controlOwner) {
    const message = `This weakens a tool's safeguards, which takes the role control-owner: ${weakenings.join('; ')}.`;
    throw new ServiceError('FORBIDDEN', message);
  }
}
