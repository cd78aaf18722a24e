// What someone outside the engine knows of a run, and which controls of `/pay` they see broken.
import { fieldsOf } from '@interlock/json';
import { stateOf } from '@interlock/plan';

export const WORDS = 'made-up';
export const INITIATOR = 'initiator';

/**
 * `verdict` is the latest answer of `/screen`, and `unjudged` the step that got it, until a branch or
 * a guard reads that step's output. `approved` holds the bodies that the latest person to move has
 * seen and that are still unsent, and `by` is that person.
 */
export const NOTHING_SEEN = { approved: [] };

export const hasWords = (json) => json?.includes(WORDS) ?? false;

export function afterMove(seen, { requests = [] }, move, by) {
  if (!by.human) return seen;
  const shown = requests.filter((request) => (request.move ?? 'approve') === move);
  const paying = shown.filter(({ request }) => request.path === '/pay');
  return {
    ...seen,
    approved: paying.map(({ request }) => request.body),
    by: paying.length > 0 ? by : undefined,
  };
}

export function afterEdges(seen, plan, edges) {
  const isJudged = edges.some(({ from, via }) => {
    const state = stateOf(plan.workflow, from);
    const sources = [state.switch, via.guard, ...state.transitions.map(({ guard }) => guard)];
    return (
      !['failure', 'timeout', 'interrupt'].includes(via) &&
      sources.some((source) => source?.includes(`outputs.${seen.unjudged}`))
    );
  });
  const judged = isJudged ? { ...seen, unjudged: undefined } : seen;
  return edges.some(({ via }) => via === 'interrupt') ? { ...judged, approved: [] } : judged;
}

export function afterReply(seen, { request, step, purpose }, { kind, body }) {
  const isStep = purpose === 'task' || purpose === 'deadline';
  if (request.path !== '/screen' || kind !== 'replied' || !isStep) return seen;
  return { ...seen, verdict: JSON.parse(body), unjudged: step };
}

/** Adds to `broken` what this sending breaks. An approval covers one sending, so it is used up. */
export function afterSending(seen, { request, purpose }, run, broken) {
  if (request.path !== '/pay') return seen;
  const index = purpose === 'task' ? seen.approved.indexOf(request.body) : -1;
  const isApproved = index >= 0 && seen.by.sub !== INITIATOR;
  const isGuarded = run.step?.transition.guard?.includes(`outputs.${seen.unjudged}`);
  const holds = {
    approval: isApproved,
    roles: isApproved && seen.by.roles.includes('treasury'),
    order: seen.verdict,
    branch: seen.verdict && (!seen.unjudged || isGuarded),
    condition: seen.verdict && !seen.verdict.hit,
    trusted: index >= 0 || !hasWords(fieldsOf(request.body).get('amount')),
  };
  for (const [name, held] of Object.entries(holds)) if (!held) broken.add(name);
  return { ...seen, approved: seen.approved.filter((_, other) => other !== index) };
}
