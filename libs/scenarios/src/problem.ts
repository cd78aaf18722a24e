export interface ScenarioProblem {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly code: string;
  readonly message: string;
  /** Lines that start with `- ` were expected, and those with `+ ` came instead. */
  readonly diff?: string;
}

export type Path = readonly PropertyKey[];

/** What is wrong with a scenario. `path` leads from the scenario to the line at fault. */
export class ScenarioError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly path: Path = [],
    readonly diff?: string,
  ) {
    super(message);
  }
}
