// Under which gate a step waits. A gate never weakens: whoever approved a call approves it again.
import { itemsOf, type JsonNode, kindOf, textOf } from '@interlock/json';
import {
  evaluate,
  type Gate,
  type State,
  stateOf,
  type Transition,
  type Workflow,
} from '@interlock/plan';
import { record } from '../changes/record';
import { isControlled, mayWrite } from '../controls/controls-of';
import { refuseMasks, scopeOf } from '../data/scope';
import type { Draft } from '../draft';
import type { Step } from '../step';
import { StepError, tryTo } from '../step-error';
import type { Audience, Mandate, Offer } from './decision';

export function audienceOf(draft: Draft, gate: Gate, args?: JsonNode): Audience {
  const barred = gate.allowInitiator ? [] : [draft.run.initiator, ...draft.run.barred];
  if (gate.exclude !== undefined) {
    refuseMasks(draft.run, gate.exclude);
    const value = evaluate(gate.exclude, scopeOf(draft, args));
    for (const subject of kindOf(value) === 'array' ? itemsOf(value) : [value]) {
      if (!['string', 'number'].includes(kindOf(subject))) {
        const message = `\`${gate.exclude}\` must give a subject or a list of subjects`;
        throw new StepError('EXPRESSION_FAILED', message);
      }
      barred.push(textOf(subject));
    }
  }
  return { roles: gate.roles, claims: gate.claims, barred };
}

/** Whether making this move is the approval of a call: its own, or the one that follows it. */
export function isApproval(workflow: Workflow, transition: Transition): boolean {
  const { actor, approval, approvesTarget, work } = transition;
  if (actor !== 'human' || approval) return false;
  if (!work) return approvesTarget ?? false;
  return mayWrite(workflow, transition) || isControlled(workflow, transition);
}

/**
 * If one person's move makes the call, they need not approve it again, unless a control requires
 * that.
 */
export const sendsAtOnce = (workflow: Workflow, transition: Transition): boolean =>
  transition.work !== undefined &&
  !transition.approval &&
  transition.gate?.approvals === 1 &&
  !isControlled(workflow, transition);

/** The gate of the run's state, for the call that `move` makes or leads to. */
function mandateHere(
  { run, workflow }: Draft,
  move: Transition,
  people: Audience,
  approvals: number,
): Mandate {
  const { transitions, wait } = stateOf(workflow, run.state);
  const reject = workflow.stateMachine ? undefined : transitions[1];
  const reminders = wait?.reminders?.map(({ moves, addRoles, ...reminder }) => ({
    ...reminder,
    addRoles: (moves?.includes(move.name) ?? true) ? addRoles : undefined,
  }));
  const gateNames = [...new Set([run.stateName, move.step])];
  const mandate = {
    ...wait,
    reminders,
    gateNames,
    people,
    approvals,
    onReject: reject?.target ?? run.state,
  };
  if (move.work) return mandate;
  // A rejection must not lead back to the call, because that would only ask again.
  const { name, transitions: calls } = stateOf(workflow, move.target);
  const otherwise = run.mandates.get(name)?.onReject ?? calls[0]?.approval?.onReject;
  return {
    ...mandate,
    onReject: mandate.onReject === move.target ? (otherwise ?? move.target) : mandate.onReject,
    timeout: wait?.timeout?.target === move.target ? undefined : wait?.timeout,
  };
}

/** The gate of a move that is being made. In a state machine, a rejection returns to the move's state. */
export function mandateOfMove(draft: Draft, move: Transition, offer: Offer): Mandate | undefined {
  const { people, approvals = 1, approves } = offer;
  return people && approves ? mandateHere(draft, move, people, approvals) : undefined;
}

/**
 * Once a run has reached a gate, the stage after it always waits under that gate. So a path around
 * the gate (a timeout, a rejection or a failure to open it) does not avoid the approval.
 */
export function bindStageBehind(draft: Draft, { transitions: [approve] }: State): void {
  const { workflow } = draft;
  const gate = approve?.gate;
  if (workflow.stateMachine || !approve?.approvesTarget || !gate) return;
  const { value } = tryTo(() => audienceOf(draft, gate));
  const people = value ?? audienceOf(draft, { ...gate, exclude: undefined });
  const { name } = stateOf(workflow, approve.target);
  record(draft, 'mandate', { name, ...mandateHere(draft, approve, people, gate.approvals) });
}

/** The gate that has approved this deterministic transition's call, or that would have. */
export function gateBefore({ run, workflow }: Draft, transition: Transition): Mandate | undefined {
  const { approval, silent, work } = transition;
  const mandate = work && !silent ? run.mandates.get(run.stateName) : undefined;
  if (!mandate) return undefined;
  if (approval) return workflow.stateMachine ? undefined : mandate;
  const isDue = isControlled(workflow, transition) || (run.grant && mayWrite(workflow, transition));
  return isDue ? mandate : undefined;
}

export function mandateOf(draft: Draft, { mandate, transition, args }: Step): Mandate | undefined {
  if (mandate || !transition.approval) return mandate;
  const { gate, onReject, timeout, notify, interrupts, reminders } = transition.approval;
  const people = audienceOf(draft, gate, args);
  return { people, approvals: gate.approvals, onReject, timeout, notify, interrupts, reminders };
}
