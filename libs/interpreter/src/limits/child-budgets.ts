/*
 * Children that run together each get a share of what is left, so they cannot overspend together. Fewer
 * run at once when the shares would be too small. A child that stops at its share is resumed with a
 * larger one, so only a child that had all the rest stops its parent.
 */
import {
  childCanWrite,
  childPlan,
  childWorkflow,
  choicesOf,
  leastWork,
  type Limits,
  memoize,
  modelsOf,
  type Plan,
} from '@interlock/plan';
import Big from 'big.js';
import { updateStep } from '../changes/record';
import type { Draft } from '../draft';
import type { Budget, EventOf } from '../events/event';
import type { Call, ChildRequest } from '../request';
import type { Run } from '../run';
import {
  allowedBy,
  countedFor,
  limitsSpending,
  tighter,
  unreserved,
  unspent,
  usedIn,
} from './amounts';
import { measureOf } from './failures';
import { type Amounts, amounts, type Measure, MEASURES, ROUNDING } from './measures';
import { FIRST_ANSWER_TOKENS } from './model-calls';

const PROMPT_TOKENS = 4096;

/** A plan has no prices. Until one has ended, at most this many children that write share the cost. */
const FIRST_WRITERS = 4;

interface ChildProfile {
  /** What it takes at the least. */
  readonly least: Amounts;
  /** The smallest share that is worth starting it with. */
  readonly needs: Amounts;
  readonly writes: boolean;
}

/** Stopping a child that has written may bring in an operator, so it gets enough for all its states. */
function profileOf(plan: Plan, route: string): ChildProfile {
  const { workflow, children } = childPlan(plan, route);
  const all = [workflow, ...children];
  const models = all.flatMap(modelsOf);
  const writes = childCanWrite(plan, route);
  const answer = models
    .flatMap(choicesOf)
    .reduce((most, each) => Math.max(most, each.maxOutputTokens ?? FIRST_ANSWER_TOKENS), 0);
  const modelCalls = leastWork(plan, workflow, 'modelCalls');
  const steps = Math.max(1, leastWork(plan, workflow, 'steps'));
  const counted = all
    .flatMap(({ states }) => states)
    .filter(({ transitions }) => transitions.some(({ silent }) => !silent));
  return {
    least: { steps: 1, modelCalls: Math.min(modelCalls, 1), tokens: 0, cost: 0 },
    needs: {
      steps: Math.max(steps, writes ? counted.length : 0),
      modelCalls: Math.max(modelCalls, writes ? 2 * models.length : Math.min(models.length, 1)),
      tokens: answer && answer + PROMPT_TOKENS,
      cost: answer && 1000 * ROUNDING,
    },
    writes,
  };
}

const profiles = memoize<Plan, Map<string, ChildProfile>>(() => new Map());

function knownProfile(plan: Plan, route: string): ChildProfile {
  const profile = profiles(plan).get(route) ?? profileOf(plan, route);
  profiles(plan).set(route, profile);
  return profile;
}

function limitsOf(total: Amounts): Limits {
  const whole = (amount: number): number | undefined =>
    amount === Infinity ? undefined : Math.floor(amount);
  return {
    maxSteps: Math.floor(total.steps),
    maxModelCalls: whole(total.modelCalls),
    maxTokens: whole(total.tokens),
    maxCost: total.cost === Infinity ? undefined : Big(total.cost).round(12).toFixed(),
  };
}

/**
 * It cannot be resumed by its parent, so it gets an even share whatever that is. The share never comes
 * back, so a child that asks no model gets none.
 */
function unjoinedBudget(run: Run, own: Limits, asksModel: boolean, sharers: number): Budget {
  const left = unreserved(run);
  const share = amounts((measure) =>
    asksModel || left[measure] === Infinity ? Math.max(0, left[measure] / sharers) : 0,
  );
  return tighter(own, { ...limitsOf(share), maxSteps: own.maxSteps });
}

/**
 * The budget for the child at `index`, or the limit that leaves no room for it. While other calls are
 * open, that may change. `wanted` is how many could start now, this one included.
 */
export function childBudget(
  { plan, run, at }: Draft,
  request: ChildRequest,
  index: number,
  wanted: number,
): Budget | Measure {
  const own = childWorkflow(plan, request.route).limits;
  const { least, needs, writes } = knownProfile(plan, request.route);
  if (!request.join) return unjoinedBudget(run, own, needs.tokens > 0, wanted);
  const [left, whole, counted] = [unreserved(run), unspent(run), countedFor(run, index)];
  const learnt = run.step?.childNeeds;
  const firstCost = !learnt && writes && needs.cost > 0 ? whole.cost / FIRST_WRITERS : 0;
  const room = amounts((measure) => {
    const guess = measure === 'cost' ? firstCost : 0;
    const need = Math.max(needs[measure], guess, learnt?.[measure] ?? 0) - counted[measure];
    if (need <= 0 || left[measure] === Infinity) return Infinity;
    return Math.floor((left[measure] + 4 * ROUNDING) / need);
  });
  const isAlone = MEASURES.every((measure) => left[measure] === whole[measure]);
  const lacking = MEASURES.find((measure) =>
    isAlone
      ? left[measure] < least[measure] ||
        (least.modelCalls > 0 && measure !== 'steps' && left[measure] <= 0)
      : room[measure] < 1,
  );
  if (lacking) return lacking;

  const beside = run.calls.filter(
    (call) => call.request.kind === 'model' && call.status === 'ready',
  );
  const sharers = Math.max(1, Math.min(wanted + beside.length, ...Object.values(room)));
  const share = limitsOf(amounts((each) => counted[each] + Math.max(0, left[each] / sharers)));
  const timeoutMs = run.deadline === undefined ? undefined : run.deadline - at;
  const isShared = sharers > 1 || !isAlone || run.ceiling !== undefined;
  return {
    ...tighter(own, { ...share, timeoutMs }),
    // The child may pass its own limits by one call, so these stay at the whole share.
    maxTokens: share.maxTokens,
    maxCost: share.maxCost,
    strict: (isShared && limitsSpending(share)) || undefined,
  };
}

/** The measure in which the child stopped at its budget, and not at a limit of its own route. */
function exhausted(
  own: Limits,
  budget: Budget,
  { status, error, usage, reserved }: EventOf<'child_ended'>,
): Measure | undefined {
  const measure = status === 'failed' ? measureOf(error) : undefined;
  if (!measure) return undefined;
  const given = allowedBy(budget)[measure];
  const next = measure === 'tokens' || measure === 'cost' ? (reserved?.[measure] ?? 0) : 0;
  const metCeiling = budget.strict && usedIn(usage)[measure] + next > given;
  return given < allowedBy(own)[measure] || metCeiling ? measure : undefined;
}

/** The child has only paused at its share: if its parent has more to give, the same child goes on. */
export const stoppedAtShare = (
  plan: Plan,
  { request, budget }: Call,
  event: EventOf<'child_ended'>,
): boolean =>
  request.kind === 'child' &&
  budget !== undefined &&
  exhausted(childWorkflow(plan, request.route).limits, budget, event) !== undefined;

export interface BudgetEnding {
  readonly measure: Measure;
  /** The child had all that was left, so it is the parent's limit that has been reached. */
  readonly isFinal: boolean;
}

/** Learns what the step's children need. It comes before the child's usage is counted. */
export function reviewBudget(
  draft: Draft,
  { request, budget, index }: Call,
  event: EventOf<'child_ended'>,
): BudgetEnding | undefined {
  const { plan, run } = draft;
  if (request.kind !== 'child' || !budget) return undefined;
  const measure = exhausted(childWorkflow(plan, request.route).limits, budget, event);
  const [given, used] = [allowedBy(budget, 0), usedIn(event.usage)];
  const reserved = { steps: 0, modelCalls: 0, tokens: 0, cost: 0, ...event.reserved };
  const before = run.step?.childNeeds;
  const childNeeds = amounts((each) =>
    Math.max(
      before?.[each] ?? 0,
      2 * used[each] + reserved[each],
      each === measure ? 2 * given[each] || 1 : 0,
    ),
  );
  const isNews = !before || MEASURES.some((each) => childNeeds[each] > before[each]);
  if (isNews && (measure || (run.step?.units?.length ?? 0) > 1)) updateStep(draft, { childNeeds });
  if (!measure) return undefined;
  const hadTheRest =
    given[measure] - countedFor(run, index)[measure] >= unspent(run)[measure] - ROUNDING;
  return { measure, isFinal: hadTheRest && (!budget.strict || run.ceiling !== undefined) };
}
