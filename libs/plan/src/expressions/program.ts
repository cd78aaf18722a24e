import type { Expr } from '@bufbuild/cel-spec/cel/expr/syntax_pb.js';
import type { Calendar } from '../calendar';
import type { Value } from './values/value';

/** What a program reads while it runs. */
export interface Frame {
  readonly variable: (name: string) => Value | undefined;
  readonly calendars?: readonly Calendar[];
  readonly nullIsAbsent: boolean;
  /** The current item of each macro around it, outermost first. */
  readonly items: Value[];
}

/** Throws `ExpressionError`. */
export type CelProgram = (frame: Frame) => Value;

/** Makes the program for one part. `bound` names the variables of the macros around it. */
export type Build = (expr: Expr | undefined, bound: readonly string[]) => CelProgram;
