import { JsonNode, kindOf, objectOf, quote } from '@interlock/json';
import { evaluate, type Scope } from '../../expressions/compile-expression';
import { childWorkflow, toolOf } from '../../lookup';
import type { ChildExecutor, Task, ToolExecutor, Work } from '../../plan';
import { goalProblem } from '../goal-problem';
import type { ChildRequest, Request, Unit } from '../request';
import type { Draft, Run } from '../run';
import { mask } from '../secrets';
import { StepError } from '../step-error';
import { modelRequest } from './model-request';
import {
  address,
  checkInput,
  evaluateInputs,
  type Fields,
  goalFields,
  toolRequest,
} from './tool-request';

export const scopeOf = ({ goal, outputs }: Run, args?: JsonNode): Scope => ({
  goal,
  outputs,
  args,
  item: undefined,
});

function childRequest(draft: Draft, executor: ChildExecutor, scope: Scope): ChildRequest {
  const { tool, route, join, fields } = executor;
  const projected = [...goalFields(draft, fields)].filter(([name]) => fields.includes(name));
  const body = objectOf(new Map([...projected, ...evaluateInputs(executor.input, scope)]));
  checkInput(tool, executor.inputSchema, body);
  const problem = goalProblem(childWorkflow(draft.plan, route), body);
  if (problem) throw new StepError('INVALID_GOAL', `the child ${route} cannot start: ${problem}`);
  return { kind: 'child', tool, route, body, join };
}

function retrievalFields(
  run: Run,
  name: string,
  { query, corpus }: ToolExecutor,
  position: number,
): Fields {
  const written = query ? run.queries.get(name)?.[position] : undefined;
  return [
    ...(written ? [['query', written] as const] : []),
    ...(corpus ? [['corpus', quote(corpus.id)] as const] : []),
    ...(corpus ? [['collection', quote(corpus.collection)] as const] : []),
  ];
}

function requestOf(
  draft: Draft,
  { name, executor }: Task,
  scope: Scope,
  position: number,
): Request {
  switch (executor.kind) {
    case 'model':
      return modelRequest(draft, executor, scope);
    case 'child':
      return childRequest(draft, executor, scope);
    case 'script': {
      const fields = new Map([...goalFields(draft, []), ...evaluateInputs(executor.input, scope)]);
      return { kind: 'script', script: executor.script, body: objectOf(fields) };
    }
    case 'tool':
      return toolRequest(draft, toolOf(draft.workflow, executor.tool), [
        ...evaluateInputs(executor.input, scope),
        ...retrievalFields(draft.run, name, executor, position),
      ]);
  }
}

function itemsFor(work: Extract<Work, { kind: 'for_each' }>, scope: Scope): readonly JsonNode[] {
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
const STEP_ROOM = 128 * 2 ** 20;

const sizeOf = (request: Request): number =>
  request.kind === 'model' ? (request.messages.at(-1)?.content.length ?? 0) : request.body.length;

/** Builds every request of a step before any is sent, so that one bad item sends none. */
export function prepareUnits(draft: Draft, name: string, work: Work, args?: JsonNode): Unit[] {
  const scope = scopeOf(draft.run, args);
  let size = 0;
  const unit = (task: Task, item?: JsonNode, position = 0): Unit => {
    const request = requestOf(draft, task, { ...scope, item }, position);
    if ((size += sizeOf(request)) <= STEP_ROOM) return { name: task.name, task, item, request };
    const advice = 'a tool with an input_schema is sent only the fields that it lists';
    throw new StepError(
      'REQUEST_TOO_LARGE',
      `the requests of ${name} total more than 128 MiB; ${advice}`,
    );
  };
  switch (work.kind) {
    case 'single':
      return [unit(work.task)];
    case 'parallel':
      return work.tasks.map((task) => unit(task));
    case 'for_each':
      return itemsFor(work, scope).map((item, position) => unit(work.task, item, position));
    case 'prefetch':
      return work.corpora.map(({ tool, collection }) => {
        const goal = mask(draft.run, draft.run.goal.json);
        const fields = new Map(Object.entries({ collection: quote(collection), goal }));
        return { name, request: address(toolOf(draft.workflow, tool), fields, [...fields.keys()]) };
      });
  }
}
