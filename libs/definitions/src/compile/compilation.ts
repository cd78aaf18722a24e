import type { JsonText } from '@interlock/json';
import type { State } from '@interlock/plan';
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
  readonly problems: Problems;
  readonly expressions: ExpressionUse[];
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
}

export interface Graph {
  readonly initial: string;
  readonly states: State[];
}

/** Names a state, a transition of that state, or a task of that transition. */
export const spotOf = (...names: [state: string, transition?: string, task?: string]): string =>
  names.filter((name) => name !== undefined).join('/');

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
