import type { JsonText } from '@interlock/json';

export interface Failure {
  code: string;
  message: string;
  detail?: JsonText;
}

export type Outcome =
  | { kind: 'replied'; body: JsonText }
  | {
      kind: 'completed';
      text: string;
      finish: 'stop' | 'length' | 'content_filter' | 'refusal';
      toolCalls?: { name: string; arguments: string }[];
      tokens?: { input: number; output: number };
    }
  | { kind: 'exited'; exitCode: number; stdout: string; stderr: string }
  | (Failure & {
      kind: 'failed';
      how: 'not_sent' | 'refused' | 'interrupted' | 'unusable';
      retryAfterMs?: number;
    });

export interface StepFailure extends Failure {
  readonly step: string;
  /** Its message and detail may quote what only deciders may see. */
  readonly private?: boolean;
}

export const CHILD_REJECTED = 'CHILD_REJECTED';
