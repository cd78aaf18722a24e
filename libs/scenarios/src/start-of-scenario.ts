import type { EventOf } from '@interlock/interpreter';
import { type JsonText, objectOf } from '@interlock/json';
import { ExpressionError } from '@interlock/plan';
import { didYouMean } from '@interlock/text';
import { ScenarioError } from './problem';
import type { Scenario } from './scenario';

export const SCHEDULE_PREFIX = 'schedule:';

export interface TestedSchedule {
  readonly route: string;
  /** The goal of the tick at this time. Throws `ExpressionError`. */
  readonly goalAt: (scheduledAt: number) => JsonText;
}

const startTimeOf = ({ now }: Scenario): number => (now === undefined ? 0 : Date.parse(now));

/** The scenario's own goal, or else its schedule's, or else its file's. */
export function goalOf(
  scenario: Scenario,
  suite: { readonly route: string; readonly goal?: JsonText },
  schedules: ReadonlyMap<string, TestedSchedule>,
): JsonText {
  const { goal, schedule: id } = scenario;
  if (goal !== undefined || id === undefined) return goal ?? suite.goal ?? objectOf([]);
  const schedule = schedules.get(id);
  if (schedule?.route !== suite.route) {
    const message = schedule
      ? `the schedule "${id}" starts ${schedule.route}, not ${suite.route}`
      : `no schedule "${id}" is defined in these files${didYouMean(id, schedules.keys())}`;
    throw new ScenarioError('UNKNOWN_SCHEDULE', message, ['schedule']);
  }
  try {
    return schedule.goalAt(startTimeOf(scenario));
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    throw new ScenarioError('INVALID_GOAL', error.message, ['schedule']);
  }
}

export function startOf(scenario: Scenario, goal: JsonText): EventOf<'started'> {
  const { caller = 'requester', schedule, barred, memory } = scenario;
  const by =
    schedule === undefined
      ? { initiator: caller }
      : { initiator: SCHEDULE_PREFIX + schedule, unattended: true, barred };
  const memories = memory.length > 0 ? 1 : 0;
  return { type: 'started', at: startTimeOf(scenario), run: 'run-1', goal, memories, ...by };
}
