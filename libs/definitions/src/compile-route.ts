import type { Workflow } from '@interlock/plan';
import { checkRequest } from './checks/capabilities';
import { ExpressionChecker } from './checks/expressions';
import { checkFanOuts } from './checks/fan-outs';
import { checkForms } from './checks/forms';
import { checkPrefetchFirst } from './checks/prefetch-first';
import { checkStructure } from './checks/structure';
import { checkUnknownOutcomes } from './checks/unknown-outcomes';
import { Attachments } from './compile/attachments';
import type { Compilation } from './compile/compilation';
import { closeGoalSchema } from './compile/goal-schema';
import { compileGraph, workflowOf } from './compile/workflow';
import type { Controls } from './controls/controls';
import type { Document } from './documents/document';
import type { Library } from './documents/library';
import { Flow } from './flow/flow';
import type { Problems } from './problems';
import type { KnownSettings } from './settings';

export interface CompileContext {
  readonly library: Library;
  readonly controls: Controls;
  readonly settings: KnownSettings | undefined;
  readonly problems: Problems;
}

export interface CompiledRoute {
  readonly compilation: Compilation;
  /** Absent when an error left the graph, its tools or its expressions unfit for a proof. */
  readonly workflow?: Workflow;
}

function begin(route: Document<'route'> | undefined, compileContext: CompileContext): Compilation {
  const { library, controls, settings, problems } = compileContext;
  const attachments = new Attachments(route, library, problems);
  const goalSchema = closeGoalSchema(route?.content.goal_schema);
  return {
    route,
    settings,
    problems,
    attachments,
    controls,
    goalSchema,
    expressions: [],
    narrowed: [],
    places: new Map(),
  };
}

/** Compiles one route and runs the checks that need no other. */
export function compileRoute(
  route: Document<'route'>,
  compileContext: CompileContext,
): CompiledRoute {
  const { library, problems } = compileContext;
  const before = problems.errorCount;
  const compilation = begin(route, compileContext);
  const written = library.follow(
    'workflow',
    route.content.workflow_id,
    route.place.at('workflow_id'),
  );
  const graph = written && compileGraph(written, compilation);
  if (!graph) return { compilation };

  compilation.attachments.pinned.add(written);
  compilation.attachments.refuseUnused();
  const workflow = workflowOf(route, graph, compilation);
  const flow = new Flow(graph);
  new ExpressionChecker(flow, compilation).check();
  const isWhole = problems.errorCount === before;
  checkStructure(flow, compilation);
  for (const called of compilation.attachments.called) checkRequest(called, library, problems);
  if (!isWhole) return { compilation };
  checkFanOuts(flow, compilation);
  checkForms(flow, compilation);
  checkUnknownOutcomes(flow, compilation);
  checkPrefetchFirst(workflow, flow, compilation);
  return { compilation, workflow };
}

/** Checks a workflow as far as it can be checked without a route. */
export function checkLoneWorkflow(
  workflow: Document<'workflow'>,
  compileContext: CompileContext,
): void {
  const before = compileContext.problems.errorCount;
  const compilation = begin(undefined, compileContext);
  const graph = compileGraph(workflow, compilation);
  if (!graph) return;
  const flow = new Flow(graph);
  new ExpressionChecker(flow, compilation).check();
  const isWhole = compileContext.problems.errorCount === before;
  checkStructure(flow, compilation);
  if (!isWhole) return;
  checkFanOuts(flow, compilation);
  checkForms(flow, compilation);
  checkUnknownOutcomes(flow, compilation);
}
