import {
  type Advance,
  advance,
  type Call,
  nextTimer,
  type Run,
  type RunEvent,
  start,
} from '@interlock/interpreter';
import { writeJson } from '@interlock/json';
import { childWorkflow, type Plan } from '@interlock/plan';
import type { History } from '../history';
import { type Candidate, prepareCandidate } from './candidate';
import { earlierTimer, isCounterpart } from './candidate-timers';
import { divergence, type ReplayVerdict, matchingCall } from './divergence';
import { replayUpToUpgrade } from './replay-upgrade';
import { translate } from './translate';

function startCandidate(plan: Plan, event: RunEvent): Advance {
  if (event.type !== 'started') throw new Error('a history begins with its start');
  const remembers = plan.workflow.session ?? plan.workflow.longTerm;
  return start(plan, remembers ? event : { ...event, memories: 0 });
}

/** Fires the candidate's own timers before this event, such as a timeout that is now shorter. */
function passOwnTimers(
  candidate: Candidate,
  from: Run,
  past: Run,
  event: RunEvent,
): { run: Run; found?: ReplayVerdict } {
  let run = from;
  for (let timer; (timer = earlierTimer(run, past, event));) {
    const at = Math.max(timer.at, run.updatedAt);
    const fired = advance(candidate.plan, run, { type: 'timer_fired', at });
    if (fired.kind !== 'advanced') break;
    run = fired.run;
    const found = divergence({ past, next: run, agreed: past.trail.size }, candidate);
    if (found) return { run, found };
  }
  return { run };
}

function subjectOf(event: RunEvent): string {
  if (event.type === 'moved') return `the move ${event.move}`;
  if (event.type === 'claimed') return 'a claim';
  if (event.type === 'released') return 'a release';
  return event.type === 'started' ? 'the goal' : event.type;
}

function isDoubtful(call: Call, { request }: Call, { changedChildren }: Candidate): boolean {
  if (request.kind === 'child') return changedChildren.has(request.route);
  return request.kind === 'model' && writeJson(request) !== writeJson(call.request);
}

/**
 * Runs the past plan and the candidate side by side on the recorded events, and stops where they
 * first differ: no answer after that point was given to the candidate's question.
 */
export function replayRun(history: History, plan: Plan): ReplayVerdict {
  const candidate = prepareCandidate(history.plan, plan);
  const doubtful = new Set<string>();
  const conclude = (verdict: ReplayVerdict): ReplayVerdict =>
    doubtful.size > 0 ? { ...verdict, doubtful: [...doubtful] } : verdict;

  let run: Run | undefined;
  let { appliedEvents } = history;
  if (history.earlierPlans?.length) {
    const played = replayUpToUpgrade(history.earlierPlans, [...appliedEvents], candidate.plan);
    if ('verdict' in played) return played;
    ({ run, rest: appliedEvents } = played);
    for (const step of played.doubtful) doubtful.add(step);
  }
  for (const { event, before, after } of appliedEvents) {
    const call = 'call' in event ? before?.calls.find(({ id }) => id === event.call) : undefined;
    const agreed = before?.trail.size ?? 0;
    let next: Advance;
    if (run && before) {
      const early = passOwnTimers(candidate, run, before, event);
      if (early.found) return conclude(early.found);
      run = early.run;

      const match = call && matchingCall(call, run);
      if (call?.status === 'ready' && match && isDoubtful(call, match, candidate))
        doubtful.add(call.step);
      const lacksTimer =
        event.type === 'timer_fired' && !isCounterpart(nextTimer(run), nextTimer(before));
      const lacksUniqueKey =
        event.type === 'call_withheld' &&
        event.duplicate &&
        match?.request.kind === 'child' &&
        childWorkflow(candidate.plan, match.request.route).unique === undefined;
      next =
        lacksTimer || lacksUniqueKey
          ? { kind: 'unchanged' }
          : advance(candidate.plan, run, translate(event, run, match));
    } else next = startCandidate(candidate.plan, event);

    if (next.kind === 'refused') {
      const message = `would refuse ${subjectOf(event)} (${next.code})`;
      return conclude({ verdict: 'other_path', step: run?.wait?.step, message });
    }
    if (next.kind === 'unchanged' && event.type === 'signal_received') {
      const message = `would not take the signal ${event.signal}`;
      return conclude({ verdict: 'other_path', step: run?.wait?.step ?? run?.stateName, message });
    }
    if (next.kind === 'advanced') run = next.run;
    const found =
      run && divergence({ past: after, next: run, agreed, answered: call?.step }, candidate);
    if (found) return conclude(found);
  }
  return conclude({ verdict: 'same' });
}
