import type { Pause } from '@interlock/plan';
import type { Decision } from '../decisions/decision';
import type { OpenWait } from './open-wait';

/** Every open call of the run is a child run that has started and has not ended. */
export interface ChildWait extends OpenWait {
  readonly kind: 'children';
  readonly reason: 'child';
}

/** The run's step waits for a time, for a signal, or for a poll to get the answer that it wants. */
export interface PauseWait extends OpenWait {
  readonly kind: 'pause';
  readonly reason: Pause['kind'];
}

/** What a run with the status `waiting` waits for. The API shows any of them as the run's `decision`. */
export type Wait = Decision | ChildWait | PauseWait;

interface WaitRules {
  /** Nothing else happens in the run until an event ends the wait. */
  readonly blocksRun: boolean;
  /** It stays open when the run is cancelled or fails, because the run cannot end without it. */
  readonly outlastsStop: boolean;
  /** The run may rest here for long, so a callback announces it. */
  readonly needsAttention: boolean;
}

export function rulesOf(wait: Wait): WaitRules {
  switch (wait.kind) {
    case 'decision':
      return {
        blocksRun: true,
        outlastsStop: wait.reason === 'outcome_unknown',
        needsAttention: true,
      };
    case 'pause':
      // A poll's calls are made while its wait stays open.
      return { blocksRun: wait.reason !== 'poll', outlastsStop: false, needsAttention: true };
    case 'children':
      return { blocksRun: false, outlastsStop: false, needsAttention: false };
  }
}

/** The decision that the run waits for, if that is what it waits for. */
export const decisionOf = ({ wait }: { readonly wait?: Wait }): Decision | undefined =>
  wait?.kind === 'decision' ? wait : undefined;
