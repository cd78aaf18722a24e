export type StackErrorCode =
  'DATA_FOLDER_IN_USE' | 'NO_DEV_STACK' | 'PORT_IN_USE' | 'POSTGRES_NOT_FOUND' | 'START_FAILED';

/** A fault in the surroundings, whose message tells the user what to mend. */
export class StackError extends Error {
  constructor(
    readonly code: StackErrorCode,
    message: string,
  ) {
    super(message);
  }
}
