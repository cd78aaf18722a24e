import { Plan, PLAN_FORMAT } from '@interlock/plan';
import { liftPlan } from './format-1/lift/lift-plan';
import type { Plan as Format1Plan } from './format-1/plan';
import { UnknownFormat } from './unknown-format';

/** A plan of any released format, in today's. Its name stays the digest of the stored text. */
export function readStoredPlan(text: string): Plan {
  const stored = JSON.parse(text) as Format1Plan | { format: number };
  if (stored.format > PLAN_FORMAT) {
    throw new UnknownFormat(`a plan of format ${stored.format} needs a later release`);
  }
  return Plan.parse(stored.format === 1 ? liftPlan(stored as Format1Plan) : stored);
}

/** Whether an earlier release wrote this stored plan, and so proved it by its own rules. */
export const isEarlierPlanFormat = (text: string): boolean =>
  (JSON.parse(text) as { format: number }).format < PLAN_FORMAT;
