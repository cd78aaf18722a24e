export * from './advance';
export { childEnded, inheritance } from './calls/children';
export * from './decisions/access';
export { type Audience, type Decision, type Offer, rolesOf } from './decisions/decision';
export { legalMoves } from './decisions/legal-moves';
export * from './effects';
export * from './event';
export { resumeProblem } from './interventions';
export * from './memory';
export * from './outcome';
export * from './request';
export * from './requests/describe-request';
export { hasEnded } from './run';
export type {
  Edge,
  EndStatus,
  MoveRecord,
  Run,
  Status,
  StepFailure,
  TrailEntry,
  Unit,
} from './run';
export { mask, maskText } from './secrets';
export type { Refusal } from './verdict';
