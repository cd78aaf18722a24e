// What today's run keeps and format 1's did not. It is gathered event by event, at a fixed cost for each.
import type * as today from '@interlock/interpreter';
import { fieldsOf } from '@interlock/json';
import { Map as ImmutableMap, List } from 'immutable';
import type { EventOf, RunEvent } from '../interpreter/event';
import { isToolRequest } from '../interpreter/request';
import type { Draft, Run } from '../interpreter/run';
import { isStateMachine, stateOf } from '../lookup';
import type { Workflow } from '../plan';
import { approvesItself, approvesTarget } from './approves-target';
import { finishedAfter } from './finished-units';
import { isPrivateCall, type Lifting } from './lift-calls';
import { isPrivateTask } from './privacy';

/** The latest move by which people let a call be made. */
export interface Permission {
  /** The visit of the move's own step. */
  readonly visit: number;
  /** The name of the state whose call it approves. Absent if the call is the move's own. */
  readonly target?: string;
  readonly mandate: today.Mandate;
  readonly grant: today.Grant;
}

export interface Observations {
  readonly callLog: today.Run['callLog'];
  readonly undo: today.Run['undo'];
  readonly mandates: today.Run['mandates'];
  readonly finished: today.Run['finished'];
  readonly childrenWithWrites: ImmutableMap<string, number>;
  readonly permission?: Permission;
  /** By idempotency key: a service refused its last attempt, or `reconcile` denied one of them. */
  readonly keys: ImmutableMap<string, 'refused' | 'denied'>;
  readonly stepBeganAt: number;
}

export const NO_OBSERVATIONS: Observations = {
  callLog: List(),
  undo: List(),
  mandates: new Map(),
  finished: new Map(),
  childrenWithWrites: ImmutableMap(),
  keys: ImmutableMap(),
  stepBeganAt: 0,
};

/** No event both adds a compensation and ends it. */
function undoOf({ undo }: Observations, before: Run, run: Run): Observations['undo'] {
  const added = run.undo.skip(undo.size).map((entry) => ({
    ...entry,
    private: entry.private || isPrivateTask(before, entry.step, 'compensate'),
  }));
  return undo.take(run.undo.size).concat(added);
}

function callLogOf({ callLog }: Observations, lifting: Lifting): Observations['callLog'] {
  const { calls, callLog: all } = lifting.run;
  const open = new Map(calls.map((call) => [call.id, call]));
  const added = all.skip(callLog.size).map((record, index) => {
    const call = open.get(callLog.size + index + 1);
    const hidden = call ? isPrivateCall(lifting, call) : record.private;
    return { ...record, private: hidden, privateReply: record.private || undefined };
  });
  return callLog.concat(added);
}

function keysOf({ keys }: Observations, before: Run, event: RunEvent): Observations['keys'] {
  if (event.type !== 'call_ended' && event.type !== 'call_sent') return keys;
  const call = before.calls.find(({ id }) => id === event.call);
  if (!call || !isToolRequest(call.request) || keys.get(call.key) === 'denied') return keys;
  if (event.type === 'call_sent') return keys.delete(call.key);
  const { outcome } = event;
  if (call.subject) {
    const isDenial = outcome.kind === 'replied' && fieldsOf(outcome.body).get('done') === 'false';
    return isDenial ? keys.set(call.key, 'denied') : keys;
  }
  const isRefusal = outcome.kind === 'failed' && outcome.how === 'refused' && !call.doubtful;
  return isRefusal ? keys.set(call.key, 'refused') : keys;
}

function permissionOf(
  workflow: Workflow,
  { decision, state: from, visits }: Run,
  after: Run,
  { move, by }: EventOf<'moved'>,
): Permission | undefined {
  const offer = decision?.offers.find((offered) => offered.move === move);
  if (!decision || decision.id === after.decision?.id) return undefined;
  if (!offer?.people || offer.action.kind !== 'take') return undefined;
  const { transition } = offer.action;
  const state = stateOf(workflow, from);
  const isForTarget = approvesTarget(workflow, state, transition);
  const isForItself = approvesItself(workflow, transition);
  if (!isForTarget && !isForItself) return undefined;

  const rejection = isStateMachine(state) ? undefined : state.transitions[1];
  const voters = decision.votes.filter((vote) => vote.move === move).map((vote) => vote.by);
  return {
    visit: visits + 1,
    target: isForTarget ? stateOf(workflow, transition.target).name : undefined,
    mandate: {
      ...state.wait,
      people: offer.people,
      approvals: offer.approvals ?? 1,
      onReject: rejection?.target ?? state.id,
    },
    grant: { digest: decision.requestDigest, by: [...voters, by.sub], now: decision.openedAt },
  };
}

function childrenWithWritesOf(
  { childrenWithWrites }: Observations,
  before: Run,
  event: RunEvent,
): Observations['childrenWithWrites'] {
  if (event.type !== 'child_ended' || event.status === 'completed' || !event.wrote)
    return childrenWithWrites;
  const call = before.calls.find(({ id }) => id === event.call);
  return call?.child ? childrenWithWrites.set(call.child, call.index) : childrenWithWrites;
}

export function observe(
  seen: Observations,
  before: Run | undefined,
  event: RunEvent,
  folded: Draft,
): Observations {
  const { run, workflow, departures } = folded;
  const childrenWithWrites = before
    ? childrenWithWritesOf(seen, before, event)
    : seen.childrenWithWrites;
  const given = before && event.type === 'moved' && permissionOf(workflow, before, run, event);
  const undo = !before || run.undo === before.undo ? seen.undo : undoOf(seen, before, run);
  return {
    callLog: run.callLog === before?.callLog ? seen.callLog : callLogOf(seen, { run, undo }),
    undo,
    mandates:
      given && given.target !== undefined
        ? new Map(seen.mandates).set(given.target, given.mandate)
        : seen.mandates,
    finished: departures.reduce(
      (kept, left) => finishedAfter(kept, left, folded, childrenWithWrites),
      seen.finished,
    ),
    childrenWithWrites,
    permission: given || seen.permission,
    keys: before ? keysOf(seen, before, event) : seen.keys,
    stepBeganAt: run.visits === before?.visits ? seen.stepBeganAt : event.at,
  };
}
