import { JsonNode, kindOf } from '@interlock/json';
import { evaluate, toolOf, type Transition, type Work } from '@interlock/plan';
import { shareUnit } from '../changes/record';
import { type StoredUnit, writeUnit } from '../changes/stored-request';
import { argumentsProvenance } from '../data/arguments';
import { maskNotes } from '../data/notes';
import { learnSecrets } from '../data/secrets';
import type { Draft } from '../draft';
import type { Failure } from '../events/outcome';
import { isToolRequest, kindRulesOf } from '../request-kinds';
import type { Step } from '../step';
import { StepError, tryTo } from '../step-error';
import type { Unit } from '../unit';
import { RequestContext, type StepInputs } from './request-context';
import { searchUnit, taskUnit } from './task-request';

/** A request that is built and not recorded yet. With `on_item_failure`, an item may have failed instead. */
export type Built =
  | { readonly stored: StoredUnit; readonly unit: Unit; readonly failure?: undefined }
  | { readonly stored?: undefined; readonly unit?: undefined; readonly failure: Failure };

type ForEach = Extract<Work, { kind: 'for_each' }>;

function itemsFor(work: ForEach, { scope }: RequestContext): readonly JsonNode[] {
  const list = new JsonNode(evaluate(work.list, scope));
  if (kindOf(list.json) !== 'array') {
    const message = `for_each needs a list, but \`${work.list}\` is of type ${kindOf(list.json)}`;
    throw new StepError('NOT_A_LIST', message);
  }
  if (list.items.length > work.maxItems) {
    const message = `\`${work.list}\` has ${list.items.length} items; for_each takes ${work.maxItems}`;
    throw new StepError('TOO_MANY_ITEMS', message);
  }
  return list.items;
}

/** Each request may repeat the goal and all the notes, so a fan-out's could outgrow any heap. */
const MAX_STEP_REQUESTS_SIZE = 128 * 2 ** 20;

export const continuesPastItems = ({ work }: Transition): boolean =>
  work?.kind === 'for_each' && work.onItemFailure === 'continue';

/**
 * Builds every request of a step before any is sent, so that one bad item sends none. A step that is
 * built again keeps its `items`.
 */
export function buildUnits(
  draft: Draft,
  transition: Transition,
  { now, args, mover }: Omit<StepInputs, 'each'>,
  items?: readonly (JsonNode | undefined)[],
): Built[] {
  const { work, step: name } = transition;
  if (!work) return [];
  const each = work.kind === 'for_each' ? work : undefined;
  const argsFrom = argumentsProvenance(draft.run, name);
  const context = new RequestContext(draft, { now, args, mover, argsFrom, each });
  let size = 0;
  const built = (stored: StoredUnit): Built => {
    const unit = writeUnit(draft.run, stored, work.kind !== 'single');
    if ((size += kindRulesOf(unit.request).size(unit.request)) <= MAX_STEP_REQUESTS_SIZE)
      return { stored, unit };
    const advice = 'name the fields that a tool is sent, or what a model "sees"';
    const message = `the requests of ${name} total more than 128 MiB; ${advice}`;
    throw new StepError('REQUEST_TOO_LARGE', message);
  };
  switch (work.kind) {
    case 'single':
      return [built(taskUnit(context, work.task))];
    case 'parallel':
      return work.tasks.map((task) => built(taskUnit(context, task)));
    case 'prefetch':
      return work.corpora.map((corpus) => built(searchUnit(context, name, corpus)));
    case 'for_each':
      return (items ?? itemsFor(work, context)).map((item, position) => {
        const build = (): StoredUnit => taskUnit(context, work.task, item, position);
        if (!continuesPastItems(transition)) return built(build());
        const { value, failure } = tryTo(build);
        return failure ? { failure } : built(value);
      });
  }
}

export const unitsOf = (built: readonly Built[]): Unit[] =>
  built.map(({ unit }) => unit).filter((unit) => unit !== undefined);

/**
 * Converts requests to their stored form. They may come from a trial, so the run first learns their
 * secrets.
 */
export function storeUnits(draft: Draft, built: readonly Built[]): (StoredUnit | null)[] {
  for (const { request } of unitsOf(built)) {
    if (!isToolRequest(request)) continue;
    learnSecrets(draft, request.body, toolOf(draft.workflow, request.tool).redact ?? []);
  }
  maskNotes(draft);
  return built.map(({ stored }) => (stored ? shareUnit(draft, stored) : null));
}

/** The step's requests as they would be built now. Once an item has its result, the items stay. */
export function buildAgain(draft: Draft, step: Step): Built[] {
  const { transition, units, results } = step;
  const items: (JsonNode | undefined)[] | undefined = results.some(Boolean)
    ? units?.map((unit) => unit?.item)
    : undefined;
  return buildUnits(draft, transition, step, items);
}
