import type { DecisionView, RequestView } from '@interlock/api';
import {
  belongsTo,
  type Decision,
  describeRequest,
  legalMoves,
  rolesOf,
} from '@interlock/interpreter';
import { RawJson } from '@interlock/json';
import { stateOf, type Workflow } from '@interlock/plan';
import { type Lens, timestamp } from './lens';

/** People cannot approve what they cannot read, so a request's deciders see it unredacted and uncut. */
function requestsOf(lens: Lens, decision: Decision): RequestView[] {
  const { reason, offers, requests = [] } = decision;
  const approves =
    (reason === 'approval' || reason === 'gate') &&
    offers.some(({ people }) => people && belongsTo(lens.caller, people));
  if (!approves) return requests.flatMap((unit) => lens.request(unit, decision.private) ?? []);
  return requests
    .map(describeRequest)
    .map((shown) => ({ ...shown, body: new RawJson(shown.body) }));
}

function actorOf({ reason, offers }: Decision): DecisionView['actor'] {
  if (reason === 'child') return 'deterministic';
  return offers.every(({ people }) => people) ? 'human' : 'agent';
}

export function viewDecision(workflow: Workflow, lens: Lens, decision: Decision): DecisionView {
  const { run, caller } = lens;
  const { id, reason, offers, deadline, failure } = decision;
  const { goal, guidance } = stateOf(workflow, run.state);
  const roles = rolesOf(decision);
  const needed = Math.max(0, ...offers.map(({ approvals = 0 }) => approvals));
  const requests = requestsOf(lens, decision);
  return {
    id,
    actor: actorOf(decision),
    reason,
    goal,
    guidance,
    moves: legalMoves(run, caller).map(({ move, title, argumentsSchema }) => ({
      move,
      title,
      input_schema: argumentsSchema && new RawJson(argumentsSchema),
    })),
    opened_at: timestamp(decision.openedAt),
    deadline: deadline === undefined ? undefined : timestamp(deadline),
    roles: roles.length > 0 ? roles : undefined,
    ...(needed > 0 && {
      approvals_needed: needed,
      approved_by: decision.votes.map(({ by }) => by),
    }),
    ...(requests.length > 1 ? { requests } : { request: requests[0] }),
    request_digest: requests.length > 0 ? decision.requestDigest : undefined,
    idempotency_key: decision.subject?.call.key,
    failure: failure && lens.failure(failure),
    children: reason === 'child' ? run.calls.flatMap(({ child }) => child ?? []) : undefined,
  };
}
