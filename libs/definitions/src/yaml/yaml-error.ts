/** An error that ends the reading of a file, with the offset of its cause. */
export class YamlError extends Error {
  constructor(
    readonly offset: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}
