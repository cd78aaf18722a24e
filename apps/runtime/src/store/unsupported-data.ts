import { UnreadableHistory } from '@interlock/interpreter';
import { UnknownFormat } from '@interlock/migrations';
import { ServiceError } from '@interlock/service';

/** Stored data that a later release probably wrote. This replica cannot read it, and must not change its run. */
export class UnsupportedData extends ServiceError {
  constructor(what: string, cause: Error) {
    super('UNAVAILABLE', `${what} cannot be read by this replica: ${cause.message}.`, { cause });
  }
}

/** Turns an unknown format into `UnsupportedData`. `what` names the thing that `read` reads. */
export function readOrRefuse<T>(what: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const isUnknown = error instanceof UnknownFormat || error instanceof UnreadableHistory;
    throw isUnknown ? new UnsupportedData(what, error) : error;
  }
}
