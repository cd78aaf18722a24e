import { fieldsOf, type JsonText, trustJson } from '@interlock/json';
import { ServiceError } from '@interlock/service';

/** Set on a refusal that the same call may outlive. */
export const retryAfterSeconds = ({ code }: ServiceError): number | undefined =>
  code === 'OVERLOADED' || code === 'UNAVAILABLE' ? 1 : undefined;

/** What a refusal carries besides its words: the run, or a definition's problems. */
export const attachmentsOf = ({ detailJson = '{}' }: ServiceError): Map<string, JsonText> =>
  fieldsOf(trustJson(detailJson));
