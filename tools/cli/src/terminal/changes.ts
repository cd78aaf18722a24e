import type { ApplyResult } from '@interlock/api';
import { counted, dim, err, green, out, yellow } from './print';
import { printProblem } from './problems';

export function printChanges({ changes, behind, warnings, dry_run }: ApplyResult): void {
  for (const warning of warnings) printProblem(err, warning);
  const changed = changes.filter(({ change }) => change !== 'unchanged');
  for (const { change, kind, id, version } of changed) {
    out.line(green(change), kind, id, dim(`v${version}`));
  }
  const unchanged = changes.length - changed.length;
  const verb = dry_run ? 'would change' : 'changed';
  out.line(`${counted(changed.length, 'document')} ${verb}, ${unchanged} unchanged`);
  if (behind.length > 0) {
    out.line(yellow('behind:'), behind.join(', '), dim('(apply them too, to use what changed)'));
  }
}
