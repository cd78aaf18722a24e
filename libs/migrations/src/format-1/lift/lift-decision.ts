import type * as today from '@interlock/interpreter';
import { isSameJson } from '@interlock/json';
import { NO_ARGUMENTS } from '../interpreter/decisions/arguments';
import type { Decision, Offer } from '../interpreter/decisions/decision';
import type { Run } from '../interpreter/run';
import { exitsOf, stateOf } from '../lookup';
import type { State, Workflow } from '../plan';
import { approvesItself, approvesTarget } from './approves-target';
import { isPrivateCall, liftFailure, liftHalt, type Lifting } from './lift-calls';
import { liftUnit } from './privacy';

function liftOffer(workflow: Workflow, state: State, { action, ...offer }: Offer): today.Offer {
  if (action.kind === 'confirm_done') return { ...offer, argumentsSchema: undefined, action };
  if (action.kind !== 'take') return { ...offer, approves: action.kind === 'approve', action };
  const { transition } = action;
  const approves =
    approvesTarget(workflow, state, transition) || approvesItself(workflow, transition);
  const sendsAtOnce = approves && transition.work !== undefined && offer.approvals === 1;
  return {
    ...offer,
    approves,
    sendsAtOnce,
    action: { kind: 'take', exit: exitsOf(state).indexOf(transition) },
  };
}

/**
 * Format 1 counted votes together whatever their arguments. Only the votes for the latest arguments
 * are kept.
 */
function votingOf(run: Run, { id, votes }: Decision): Pick<today.Decision, 'votes' | 'proposal'> {
  const made = votes.length > 0 ? run.moves.filter(({ decision }) => decision === id) : [];
  const latest = made.at(-1)?.arguments ?? NO_ARGUMENTS;
  const from = made.findLastIndex((move) => !isSameJson(move.arguments, latest)) + 1;
  const first = made[from];
  const proposal =
    first && !isSameJson(latest, NO_ARGUMENTS)
      ? { move: first.move, by: first.by, arguments: first.arguments }
      : undefined;
  return { votes: votes.slice(from), proposal };
}

export function liftDecision(workflow: Workflow, lifting: Lifting, decision: Decision): today.Wait {
  const { run } = lifting;
  const { deadline: at, onTimeout: target, ...same } = decision;
  const { id, reason, step, openedAt, offers, requests, subject, failure } = decision;
  if (reason === 'child')
    return { kind: 'children', id, reason, step, openedAt, timers: [], subscriptions: [] };

  const hasTimeout = at !== undefined && target !== undefined;
  const state = stateOf(workflow, run.state);
  const approval = reason === 'approval' ? run.step?.transition.approval : undefined;
  const isChoice = reason === 'gate' || reason === 'choice';
  const gate = isChoice ? state.transitions.find((way) => way.approvesTarget) : undefined;
  const sender = gate ? stateOf(workflow, gate.target).transitions[0] : run.step?.transition;
  return {
    ...same,
    kind: 'decision',
    subscriptions: [],
    reason,
    timers: hasTimeout ? [{ name: 'wait_timeout', at, target }] : [],
    ...votingOf(run, decision),
    now: openedAt,
    offers: offers.map((offer) => liftOffer(workflow, state, offer)),
    onReject: approval?.onReject,
    notify: (isChoice ? state.wait : approval)?.notify,
    requests: requests?.map((unit) => ({
      ...liftUnit(run, unit, sender?.work),
      ...(subject && { private: isPrivateCall(lifting, subject.call) }),
      move: gate?.name,
    })),
    subject: subject && liftHalt(lifting, subject),
    failure: failure && liftFailure(lifting, failure),
  };
}
