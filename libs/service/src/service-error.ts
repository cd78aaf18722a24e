import type { DefinitionProblem, ProblemCode, RunView } from '@interlock/api';

interface ServiceErrorOptions {
  run?: RunView;
  problems?: DefinitionProblem[];
  cause?: unknown;
}

/** An error that the caller is meant to see. It reaches them unchanged through any number of services. */
export class ServiceError extends Error {
  override readonly name = 'ServiceError';
  /** After a refused move: the run, with the legal moves. */
  readonly run?: RunView;
  /** After a refused apply or activation: everything that is wrong with the definitions. */
  readonly problems?: DefinitionProblem[];

  constructor(
    readonly code: ProblemCode,
    message: string,
    options: ServiceErrorOptions = {},
  ) {
    super(message, options);
    this.run = options.run;
    this.problems = options.problems;
  }
}

export const invalidRequest = (message: string): ServiceError =>
  new ServiceError('INVALID_REQUEST', message);
