import { outputPaths, signalPaths, stateOf } from '@interlock/plan';
import { readReply } from '../calls/read-answer';
import { keepResult } from '../calls/succeed';
import { record, share, updateRun } from '../changes/record';
import { enteredBy } from '../data/arguments';
import { setProvenance } from '../data/provenance';
import { learnSecrets } from '../data/secrets';
import { setDecided } from '../decisions/set-decided';
import type { Draft } from '../draft';
import type { EventOf } from '../events/event';
import { type NotApplied, UNCHANGED } from '../refusal';
import { pollNow } from '../steps/run-pause';
import { extendTrail, goTo, startChain } from '../trail';
import { closeWait } from '../waits/close-wait';
import { leaveWait } from '../waits/pending-work';
import { isOverBy } from '../waits/run-timers';
import type { Interrupt } from '../waits/subscription';
import { subscriptionsOf } from '../waits/subscriptions-of';

type Received = EventOf<'signal_received'>;

/** Sets the variable `signals`. Once a private stage has taken a signal, that name stays private. */
function keepSignal(
  draft: Draft,
  { signal: name, data, sender }: Received,
  state: string,
  step: string,
): void {
  const { run, plan, workflow } = draft;
  learnSecrets(draft, data, [...outputPaths(plan, step), ...signalPaths(plan, name)]);
  record(draft, 'signal', { name, json: share(draft, data) });
  const variable = `signals.${name}`;
  const isPrivate = stateOf(workflow, state).private ?? run.step?.transition.private;
  const wasPrivate = run.provenance.get(variable)?.private;
  setProvenance(draft, variable, enteredBy(sender, isPrivate === true || wasPrivate));
}

function interrupt(draft: Draft, { signal, target, state, step }: Interrupt): void {
  const { run, workflow } = draft;
  const { name } = stateOf(workflow, state);
  const hadVotes = run.wait?.kind !== 'pause';
  leaveWait(draft);
  updateRun(draft, { interrupts: undefined });
  record(draft, 'used', { steps: 1 });
  extendTrail(draft, {
    state: name,
    transition: step,
    actor: 'deterministic',
    ok: false,
    move: 'interrupt',
  });
  if (hadVotes) setDecided(draft, { private: false }, step, 'interrupt', [], name);
  goTo(draft, target, 'interrupt', step, { code: signal, from: state });
}

/**
 * Takes a stored signal, if the run has a subscription for it. One that arrived after the wait ran out
 * is left for a later wait, even if the timer has not fired yet.
 */
export function applySignal(draft: Draft, event: Received): NotApplied {
  const { run } = draft;
  const { wait } = run;
  const { signal, key, data, arrivedAt } = event;
  const match = subscriptionsOf(run).find((each) => each.signal === signal && each.key === key);
  const isLate = wait && arrivedAt > wait.openedAt && isOverBy(run, arrivedAt);
  if (!match || isLate) return UNCHANGED;

  startChain(draft);
  const { state, step } =
    match.action === 'interrupt' ? match : { state: run.state, step: wait?.step ?? run.stateName };
  keepSignal(draft, event, state, step);
  switch (match.action) {
    case 'interrupt':
      interrupt(draft, match);
      break;
    case 'wake':
      pollNow(draft);
      break;
    case 'receive':
      closeWait(draft);
      keepResult(draft, 0, { ...readReply(undefined, data), suppliers: [event.sender] });
  }
  return undefined;
}
