import {
  type Advance,
  advance,
  type Call,
  type Run,
  type RunEvent,
  start,
  wakeAt,
} from '@interlock/interpreter';
import { writeJson } from '@interlock/json';
import type { Plan } from '@interlock/plan';
import type { History } from '../history';
import { type Candidate, prepareCandidate } from './candidate';
import { divergence, type ReplayVerdict, matchingCall } from './divergence';

function startCandidate(plan: Plan, event: RunEvent): Advance {
  if (event.type !== 'started') throw new Error('a history begins with its start');
  const remembers = plan.workflow.session ?? plan.workflow.longTerm;
  return start(plan, remembers ? event : { ...event, memories: 0 });
}

/** The candidate's run at the time `at`: a timeout that is now shorter may have passed by then. */
function afterOwnTimer(plan: Plan, run: Run, past: Run, { type, at }: RunEvent): Run {
  const due = wakeAt(run) ?? Infinity;
  if (due > at || due === wakeAt(past) || type === 'timer_fired') return run;
  const fired = advance(plan, run, { type: 'timer_fired', at: due });
  return fired.kind === 'advanced' ? fired.run : run;
}

/** The event with the candidate's own ids for its call or decision. */
function translate(event: RunEvent, run: Run, match: Call | undefined): RunEvent {
  if (event.type === 'moved') return { ...event, decision: run.wait?.id ?? '', request: undefined };
  if (event.type === 'call_withheld')
    return { type: 'call_sent', at: event.at, call: match?.id ?? 0 };
  return 'call' in event ? { ...event, call: match?.id ?? 0 } : event;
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
  for (const { event, before, after } of history.appliedEvents) {
    const call = 'call' in event ? before?.calls.find(({ id }) => id === event.call) : undefined;
    const agreed = before?.trail.size ?? 0;
    let next: Advance;
    if (run && before) {
      const timedOut = afterOwnTimer(candidate.plan, run, before, event);
      const early =
        timedOut !== run && divergence({ past: before, next: timedOut, agreed }, candidate);
      if (early) return conclude(early);

      const match = call && matchingCall(call, run);
      if (call?.status === 'ready' && match && isDoubtful(call, match, candidate))
        doubtful.add(call.step);
      next = advance(candidate.plan, run, translate(event, run, match));
    } else next = startCandidate(candidate.plan, event);

    if (next.kind === 'refused') {
      const what =
        event.type === 'moved' ? `the move ${event.move}` : run ? event.type : 'the goal';
      const message = `would refuse ${what} (${next.code})`;
      return conclude({ verdict: 'other_path', step: run?.wait?.step, message });
    }
    if (next.kind === 'advanced') run = next.run;
    const found =
      run && divergence({ past: after, next: run, agreed, answered: call?.step }, candidate);
    if (found) return conclude(found);
  }
  return conclude({ verdict: 'same' });
}
