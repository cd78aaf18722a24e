// A route version to and from the form in which the catalogue keeps it.
import {
  type CheckedRoute,
  drawingOf,
  type Location,
  mermaidOf,
  type ProvedControl,
  type RouteVersion,
} from '@interlock/definitions';
import { RawJson, writeJson } from '@interlock/json';
import { readStoredPlan } from '@interlock/migrations';
import { claimsToStart, digestOf, writePlan } from '@interlock/plan';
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

export function fromStored(stored: internal.RouteVersion): RouteVersion {
  const plan = readStoredPlan(stored.planJson);
  const { format } = JSON.parse(stored.planJson) as { format: number };
  const report = JSON.parse(stored.reportJson) as { controls: ProvedControl[] };
  return {
    plan,
    pins: stored.pins,
    sources: new Map(JSON.parse(stored.sourcesJson) as [string, Location][]),
    provedEarlier: format < plan.format ? report.controls : undefined,
  };
}
