// A route version to and from the form in which the catalogue keeps it.
import {
  type CheckedRoute,
  drawingOf,
  type Location,
  mermaidOf,
  type RouteVersion,
} from '@interlock/definitions';
import { RawJson, writeJson } from '@interlock/json';
import { claimsToStart, digestOf, readPlan, writePlan } from '@interlock/plan';
import type { internal } from '@interlock/proto';

export function toStored(route: CheckedRoute): internal.RouteVersion {
  const { plan, description, controls } = route;
  const graph = drawingOf(plan.workflow);
  const { version, goalSchema } = plan.workflow;
  const planJson = writePlan(plan);
  return {
    routeId: route.id,
    version,
    planJson,
    planDigest: digestOf(planJson),
    pins: [...route.pins],
    summaryJson: writeJson({
      description,
      required_claims: claimsToStart(plan),
      goal_schema: goalSchema && new RawJson(goalSchema),
    }),
    reportJson: JSON.stringify({
      graph,
      mermaid: mermaidOf(graph),
      controls,
      worst_case_model_calls: route.worstCaseModelCalls,
    }),
    sourcesJson: JSON.stringify([...route.sources]),
  };
}

export const fromStored = ({
  planJson,
  pins,
  sourcesJson,
}: internal.RouteVersion): RouteVersion => ({
  plan: readPlan(planJson),
  pins,
  sources: new Map(JSON.parse(sourcesJson) as [string, Location][]),
});
