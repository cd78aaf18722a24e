import type { JsonText } from '@interlock/json';
import type { Effect, Limits } from '../plan';
import type { Failure, Outcome } from './outcome';

export interface Usage {
  steps: number;
  modelCalls: number;
  inputTokens: number;
  outputTokens: number;
}

/** An event of format 1, with only the fields that say where the run went. */
export type RunEvent = { at: number } & (
  | {
      type: 'started';
      run: string;
      initiator: string;
      goal: JsonText;
      session?: string;
      memories?: number;
      parent?: string;
      budget?: Limits;
      secrets?: string[];
      private?: boolean;
    }
  | { type: 'remembered'; from: string; notes: string[] }
  | { type: 'call_sent'; call: number; effect?: Effect }
  | { type: 'call_ended'; call: number; outcome: Outcome }
  | { type: 'worker_lost' }
  | { type: 'child_started'; call: number; child: string }
  | {
      type: 'child_ended';
      call: number;
      status: EndStatus;
      result: JsonText;
      error?: Failure;
      usage: Usage;
      wrote: boolean;
      approvedWrite: boolean;
    }
  | { type: 'moved'; by: { sub: string }; move: string; arguments?: JsonText; comment?: string }
  | { type: 'timer_fired' }
  | { type: 'cancel_requested' }
  | { type: 'resumed'; by?: { sub: string } }
  | { type: 'parked'; failure: Failure }
);

export type EventOf<T extends RunEvent['type']> = Extract<RunEvent, { type: T }>;

export type EndStatus = 'completed' | 'rejected' | 'failed' | 'cancelled';
