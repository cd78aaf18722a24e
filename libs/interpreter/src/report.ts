import type { Decision, CompletedMove, Offer } from './decisions/decision';
import type { Failure } from './events/outcome';
import type { StepFailure } from './failure';

/**
 * Something that has happened while an event was handled. The code that finds it only reports it, and
 * the loop in `settle.ts` decides what follows.
 */
export type Report =
  /** `others` are the failures of other requests of the same step. */
  | {
      readonly kind: 'step_failed';
      readonly failure: StepFailure;
      readonly others?: readonly StepFailure[];
    }
  /** A move has all the votes that it needs, and its decision is closed. */
  | {
      readonly kind: 'move_made';
      readonly decision: Decision;
      readonly offer: Offer;
      readonly made: CompletedMove;
    }
  /** The route's model was asked to choose a move, and cannot. */
  | { readonly kind: 'model_gave_up'; readonly failure: Failure }
  /** A deadline has added an output, which the requests that wait to be sent may read. */
  | { readonly kind: 'output_added' }
  /** The run keeps crashing the replica that drives it. */
  | { readonly kind: 'run_crashed'; readonly failure: Failure };
