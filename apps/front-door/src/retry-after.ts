import type { ServiceError } from '@interlock/service';

/** Set if the same call may succeed later. */
export const retryAfterSeconds = ({ code }: ServiceError): number | undefined =>
  code === 'OVERLOADED' || code === 'UNAVAILABLE' ? 1 : undefined;
