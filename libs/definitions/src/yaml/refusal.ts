/** Ends the reading of a file, at the offset of the cause. */
export class Refusal extends Error {
  constructor(
    readonly offset: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}
