import type { ServiceName } from '@interlock/settings';
import { ServiceError } from './service-error';
import { log } from './telemetry/log';

/** Turns anything that a handler throws into an error that its caller may see. */
export class ErrorClassifier {
  constructor(
    private readonly service: ServiceName,
    private readonly isOutage?: (error: unknown) => boolean,
  ) {}

  /** An unexpected error is logged. Its message may hold users' data, so it is not passed on. */
  readonly classify = (error: unknown): ServiceError => {
    if (error instanceof ServiceError) return error;
    if (this.isOutage?.(error)) {
      log.warn({ err: error }, 'the database is unavailable');
      return new ServiceError('UNAVAILABLE', 'The database is unavailable.');
    }
    log.error({ err: error }, 'a call failed unexpectedly');
    const message = `The ${this.service} service failed; its log has the cause.`;
    return new ServiceError('INTERNAL', message);
  };
}
