import type { JsonText } from '@interlock/json';
import type { ModelExecutor, State } from '@interlock/plan';
import type { Controls } from '../controls/controls';
import type { Document } from '../documents/document';
import type { Place, Problems } from '../problems';
import type { KnownSettings } from '../settings';
import type { Attachments } from './attachments';

/** What is in scope where a step's expressions are evaluated. */
export interface Scope {
  /** The state that the run is in. */
  readonly state: string;
  /** In a move: the schema of `args`. */
  readonly args?: JsonText;
  /** In a `for_each`: the expression for the list. */
  readonly list?: string;
  /** The transition's guard, which may have tested for an output. */
  readonly guard?: string;
  /** In `compensate`: the task whose own output is known. */
  readonly finished?: string;
  /** In an `input`: the output of the step's own approval form. */
  readonly form?: string;
  /** In a move that is offered after a failure. */
  readonly afterFailure?: boolean;
}

export interface ExpressionUse {
  readonly source: string;
  readonly place: Place;
  /** Absent for an expression over the goal alone. */
  readonly scope?: Scope;
  /** The JSON types that its value may have, if they are declared. */
  readonly types?: readonly string[];
}

/** The compiling of one workflow for one route, and what it gathers for the checks that follow. */
export interface Compilation {
  /** Absent for a workflow that no route at hand uses. */
  readonly route: Document<'route'> | undefined;
  readonly settings: KnownSettings | undefined;
  readonly attachments: Attachments;
  readonly controls: Controls;
  /** The route's `goal_schema`, closed to the fields that it does not list. */
  readonly goalSchema: JsonText | undefined;
  readonly problems: Problems;
  readonly expressions: ExpressionUse[];
  /** The model calls that have a `sees`, with its place. */
  readonly narrowed: { readonly executor: ModelExecutor; readonly place: Place }[];
  /** Where each state, transition and task was written, by `spotOf`. */
  readonly places: Map<string, Place>;
}

/** A step's place and scope, with the compilation that it is part of. */
export interface StepContext extends Compilation {
  /** The stage or transition. */
  readonly name: string;
  readonly place: Place;
  readonly scope: Scope;
  /** The state that a written target means. */
  readonly target: (written: string, place: Place) => string;
  /** Whether the designer gave a stage or state this name. */
  readonly isTarget: (name: string) => boolean;
  /** The output of the step's approval form, if it has one. */
  readonly form?: string;
}

export interface Graph {
  readonly initial: string;
  readonly states: State[];
  readonly stateMachine?: boolean;
}

/** Names a state, a transition of that state, or a task of that transition. */
export const spotOf = (...names: [state: string, transition?: string, task?: string]): string =>
  names.filter((name) => name !== undefined).join('/');

/** The spots that may have a place for a task, the most exact first. */
export const spotsOf = (state: string, transition?: string, task?: string): string[] => [
  spotOf(state, transition, task),
  spotOf(state, transition),
  state,
];

export const placeOf = (
  { places }: Compilation,
  ...names: Parameters<typeof spotsOf>
): Place | undefined => spotsOf(...names).flatMap((spot) => places.get(spot) ?? [])[0];

/** Notes an expression for the checks, and gives it back. */
export function expression(
  { expressions, scope }: StepContext,
  source: string,
  place: Place,
  types?: readonly string[],
): string {
  expressions.push({ source, place, scope, types });
  return source;
}
