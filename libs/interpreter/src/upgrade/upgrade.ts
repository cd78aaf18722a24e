// Moves a run to another version of its route, if that version would have done the same so far.
import { memoize, type Plan } from '@interlock/plan';
import type { Advanced } from '../advance';
import { type AppliedEvent, applyChanges, type Change } from '../changes/apply-changes';
import { effectsOf } from '../effects';
import type { EventOf } from '../events/event';
import type { Run } from '../run';
import { CandidateRun } from './candidate-run';
import {
  addedSteps,
  isSameVisit,
  isSameWait,
  lostProtection,
  mergedUndo,
  unseenWrite,
} from './carry-over';
import { upgradeProblem } from './eligibility';
import { HistoryPlayer, sameIntent } from './history-player';
import { holdAtFailure } from './hold';
import {
  deadlineName,
  keepDeadlines,
  type KnownDeadlines,
  planForHistory,
  plansThatHide,
} from './kept-terms';
import {
  failedAttempts,
  isAtFailedStep,
  leftOutEarlier,
  openVotes,
  supersededAttempts,
} from './left-out';
import { differs, type NotUpgraded } from './not-upgraded';

export interface PastRun {
  /** The plans that it has run on, oldest first. */
  readonly plans: readonly Plan[];
  readonly appliedEvents: readonly AppliedEvent[];
}

const historyPlanOf = memoize((next: Plan) => memoize((past: Plan) => planForHistory(past, next)));

/** The times of the deadlines that the run has had, under any of its plans. */
function knownDeadlines({ plans, appliedEvents }: PastRun): KnownDeadlines {
  const known: KnownDeadlines = new Map();
  const firsts = appliedEvents.filter(
    ({ event }) => event.type === 'started' || event.type === 'upgraded',
  );
  firsts.forEach(({ after }, index) => {
    const workflow = plans[index]?.workflow;
    if (!workflow) throw new Error('an upgraded run lacks one of its plans');
    for (const deadline of after.deadlines) known.set(deadlineName(workflow, deadline), deadline);
  });
  return known;
}

interface Upgrading extends PastRun {
  readonly plan: Plan;
  readonly run: Run;
  readonly next: Plan;
  readonly event: EventOf<'upgraded'>;
}

/** Takes the new version through the history, without the events that are `leftOut`. */
function replay(
  upgrading: Upgrading,
  leftOut: readonly AppliedEvent[],
): { candidate: CandidateRun; player: HistoryPlayer } | NotUpgraded {
  const { plans, plan, run, next, appliedEvents, event } = upgrading;
  const [first, ...later] = appliedEvents;
  if (first?.event.type !== 'started') throw new Error('a history begins with its start');
  const historyPlan = plansThatHide(plans, plan, run).reduce(
    (sofar, past) => historyPlanOf(sofar)(past),
    next,
  );
  const candidate = new CandidateRun(historyPlan, { plan, run });
  const started = candidate.start(first.event, [...first.after.secrets]);
  if (started.kind === 'refused') return differs('goal', `would refuse the goal (${started.code})`);
  candidate.edit((draft) => keepDeadlines(draft, knownDeadlines(upgrading), run.deadline));

  const player = new HistoryPlayer(candidate, new Set(leftOut));
  player.follow(appliedEvents[first.event.memories ?? 0]?.after ?? first.after);
  for (const applied of later) {
    const found = player.play(applied);
    if (found) return found;
  }
  if (event.redoesStep) candidate.edit((draft) => holdAtFailure(draft, run), event.at);
  else if (run.status === 'waiting') player.passOwnTimers(run, event.at);
  player.follow(run);
  return { candidate, player };
}

function attempt(upgrading: Upgrading, leftOut: readonly AppliedEvent[]): Advanced | NotUpgraded {
  const { run: past, next: plan, event, appliedEvents } = upgrading;
  const played = replay(upgrading, leftOut);
  if ('kind' in played) return played;
  const { candidate, player } = played;
  const next = candidate.run;
  const isAtFailure = event.redoesStep ?? false;
  const elsewhere = isAtFailure ? undefined : sameIntent(past, next);
  const trail = elsewhere ?? addedSteps(past, next, isAtFailure);
  if (!Array.isArray(trail)) return trail;
  const holdsApproval = next.grant ?? next.step?.grant ?? next.step?.grants;
  if (player.otherRequestsAt && holdsApproval) {
    return differs(
      player.otherRequestsAt,
      'would send another request than the one that was approved',
    );
  }

  const unseen = isAtFailure && unseenWrite(plan, past, next, player.changedSinceShown);
  if (unseen) return unseen;

  const keepsStep = isSameVisit(past, next);
  const undo = mergedUndo(past, next, player.keyOrder);
  const changes: Change[] = [
    ...candidate.changes,
    ['carried_over', { keepsWait: !isAtFailure && isSameWait(past, next), keepsStep, trail, undo }],
  ];
  if (event.name !== undefined) changes.push(['named', { sub: event.by.sub, name: event.name }]);
  // The run is read from its changes, so it is exactly what any later reader gets.
  const run = applyChanges(plan, past, event, changes);
  const hasAgentGoal = appliedEvents.some(
    (each) => each.event.type === 'started' && each.event.agentGoal,
  );
  const lost = lostProtection({ plan: upgrading.plan, run: past, hasAgentGoal }, plan, run);
  return lost ?? { kind: 'advanced', run, event, changes, effects: effectsOf(run), edges: [] };
}

/** Sends nothing, and reads no clock. The caller decides who may upgrade, and to which plan. */
export function upgrade(
  past: PastRun,
  next: Plan,
  event: EventOf<'upgraded'>,
): Advanced | NotUpgraded {
  const { plans, appliedEvents } = past;
  const [plan, run] = [plans.at(-1), appliedEvents.at(-1)?.after];
  if (!plan || !run) throw new Error('a history begins with its start');
  const problem = upgradeProblem(run);
  if (problem) return problem;

  const upgrading = { ...past, plan, run, next, event };
  const leftOut = [...supersededAttempts(appliedEvents), ...leftOutEarlier(appliedEvents)];
  const whole = attempt(upgrading, leftOut);
  if (whole.kind === 'advanced' && whole.run.wait?.id === run.wait?.id) return whole;
  if (isAtFailedStep(run)) {
    const redoing = { ...upgrading, event: { ...event, redoesStep: true } };
    return attempt(redoing, [...leftOut, ...failedAttempts(appliedEvents, run)]);
  }
  // Votes carry over only to the very decision that they were given at.
  const votes = openVotes(appliedEvents, run);
  return votes.length === 0 ? whole : attempt(upgrading, [...leftOut, ...votes]);
}
