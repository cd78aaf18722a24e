import type { FailureRoute, State } from '@interlock/plan';
import { quoted } from '@interlock/text';
import { checkErrorCode } from '../checks/error-codes';
import type { FailureCases } from '../documents/workflow';
import type { Place } from '../problems';
import type { StepContext } from './compilation';

export interface Failures extends Pick<State, 'failureCases'> {
  /** For every other code, if that is written. */
  readonly otherwise?: FailureRoute;
}

function routeOf(written: string, place: Place, context: StepContext): FailureRoute {
  if (written !== 'fail' && written !== 'escalate') {
    return { kind: 'goto', target: context.target(written, place) };
  }
  if (context.isTarget(written)) {
    const message = `${quoted(written)} could mean the built-in handling or the step of that name; rename the step`;
    context.problems.error(place, 'RESERVED_NAME', message);
  }
  return { kind: written };
}

/** Compiles the `on_failure` at the context's place. */
export function compileFailures(
  written: string | FailureCases | undefined,
  context: StepContext,
): Failures {
  const place = context.place.at('on_failure');
  if (typeof written === 'string') return { otherwise: routeOf(written, place, context) };
  const cases = Object.entries(written?.cases ?? {}).map(([code, target]) => ({
    code,
    route: routeOf(target, place.at('cases', code), context),
  }));
  for (const { code } of cases) checkErrorCode(code, place.at('cases', code), context.problems);
  return {
    failureCases: cases.length > 0 ? cases : undefined,
    otherwise: written?.default
      ? routeOf(written.default, place.at('default'), context)
      : undefined,
  };
}
