export type StackErrorCode =
  'DATA_FOLDER_IN_USE' | 'NO_DEV_STACK' | 'PORT_IN_USE' | 'POSTGRES_NOT_FOUND' | 'START_FAILED';

/** A problem with the machine, such as a port in use. Its message tells the user what to fix. */
export class StackError extends Error {
  constructor(
    readonly code: StackErrorCode,
    message: string,
  ) {
    super(message);
  }
}
