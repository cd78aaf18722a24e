import { UnreadableHistory } from '@interlock/interpreter';
import { UnknownFormat } from '@interlock/migrations';
import { ServiceError } from '@interlock/service';

/** This replica cannot read what is stored, and one of a later release may. It must change nothing. */
export class NotUnderstood extends ServiceError {
  constructor(what: string, cause: Error) {
    super('UNAVAILABLE', `${what} cannot be read by this replica: ${cause.message}.`, { cause });
  }
}

/** `what` names the thing that `read` reads. */
export function understanding<T>(what: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const isUnknown = error instanceof UnknownFormat || error instanceof UnreadableHistory;
    throw isUnknown ? new NotUnderstood(what, error) : error;
  }
}
