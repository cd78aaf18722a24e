import type { Endpoint, Retry, Tool } from '@interlock/plan';
import { fieldPathOf } from '../documents/field-paths';
import { propertiesOf } from '../documents/schemas';
import type { Retry as WrittenRetry } from '../documents/terms';
import { effectOf } from '../documents/tool-rules';
import type { CapabilityDocument, CorpusDocument, Invoke } from '../documents/tools';
import { milliseconds } from '../yaml/fields';

const DEFAULT_TIMEOUT = '30s';

export const retryOf = (retry: WrittenRetry | undefined): Retry => ({
  attempts: retry?.attempts ?? 3,
  backoffMs: milliseconds(retry?.backoff ?? '200ms'),
});

export const endpointOf = ({ service = '', method = 'POST', url = '', rpc }: Invoke): Endpoint =>
  rpc ? { protocol: 'grpc', service, rpc } : { protocol: 'http', service, method, url };

export const capabilityTool = (capability: CapabilityDocument): Tool => ({
  id: capability.capability,
  endpoint: endpointOf(capability.invoke),
  effect: effectOf(capability),
  timeoutMs: milliseconds(capability.timeout ?? DEFAULT_TIMEOUT),
  retry: retryOf(capability.retry),
  fields: propertiesOf(capability.input_schema),
  inputSchema: capability.input_schema,
  outputSchema: capability.output_schema,
  reconcile: capability.reconcile,
  redact: capability.redact?.map((text) => fieldPathOf(text) ?? []),
});

/** Its id has a colon, which no capability's can have. */
export const corpusTool = (corpus: CorpusDocument, invoke: Invoke): Tool => ({
  id: `corpus:${corpus.corpus}`,
  endpoint: endpointOf(invoke),
  effect: 'read',
  timeoutMs: milliseconds(corpus.timeout ?? DEFAULT_TIMEOUT),
  retry: retryOf(corpus.retry),
});
