import type { JsonText } from '@interlock/json';
import type { Transition } from '../../plan';
import type { StepFailure } from '../outcome';
import type { Halt, Unit } from '../request';

/** The people who hold one of `roles` and all of `claims`, less those who are `barred`. */
export interface Audience {
  readonly roles: readonly string[];
  readonly claims: readonly string[];
  readonly barred: readonly string[];
}

export const OPERATORS: Audience = { roles: ['operator'], claims: [], barred: [] };

/** What a move does once it has its approvals. */
export type Action =
  | { readonly kind: 'take'; readonly transition: Transition }
  | { readonly kind: 'approve' | 'reject' }
  | { readonly kind: 'retry_step' | 'escalate' | 'abandon_run' | 'unpark' }
  | { readonly kind: 'confirm_done' | 'resend' | 'abandon_call' }
  | { readonly kind: 'retry_undo' | 'confirm_undo' | 'skip_undo' };

export interface Offer {
  readonly move: string;
  readonly title?: string;
  readonly argumentsSchema?: JsonText;
  /** Absent for the agent's moves. */
  readonly people?: Audience;
  /** How many distinct people must make the move. */
  readonly approvals?: number;
  readonly action: Action;
}

export interface Decision {
  readonly id: string;
  readonly reason:
    'choice' | 'gate' | 'approval' | 'step_failed' | 'escalated' | 'outcome_unknown' | 'child';
  readonly step: string;
  readonly openedAt: number;
  readonly offers: readonly Offer[];
  /** The moves so far that still lack their full number of people. */
  readonly votes: readonly { readonly move: string; readonly by: string }[];
  readonly deadline?: number;
  readonly onTimeout?: string;
  readonly failure?: StepFailure;
  /** The requests to approve, or the one whose outcome is unknown. */
  readonly requests?: readonly Unit[];
  readonly requestDigest?: string;
  /** The unknown outcome that this settles, or whose resending it approves. */
  readonly subject?: Halt;
  readonly private: boolean;
}

export const audiencesOf = (offers: readonly Offer[]): Audience[] =>
  offers.flatMap(({ people }) => people ?? []);

export const distinct = (audiences: readonly Audience[]): Audience[] => [
  ...new Map(audiences.map((people) => [JSON.stringify(people), people])).values(),
];

/** The roles that may make some move of a decision. */
export const rolesOf = ({ offers }: Decision): string[] => [
  ...new Set(audiencesOf(offers).flatMap(({ roles }) => roles)),
];

export const agentsOffers = ({ offers }: Decision): Offer[] =>
  offers.filter(({ people }) => !people);
