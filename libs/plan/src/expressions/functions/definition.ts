import type { Value } from '../values/value';

type Implementation = (first: Value, second: Value, third: Value, fourth: Value) => Value;

export interface FunctionDefinition {
  readonly name: string;
  /** A method is written `a.name(b)`, and is called with `a` first. */
  readonly isMethod: boolean;
  /** The names of what is written in the brackets. One that ends in `?` may be left out. */
  readonly parameters: readonly string[];
  readonly call: Implementation;
}

export const func = (
  name: string,
  parameters: readonly string[],
  call: Implementation,
): FunctionDefinition => ({
  name,
  isMethod: false,
  parameters,
  call,
});

export const method = (
  name: string,
  parameters: readonly string[],
  call: Implementation,
): FunctionDefinition => ({
  name,
  isMethod: true,
  parameters,
  call,
});
