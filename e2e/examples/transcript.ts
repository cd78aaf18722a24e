import type { ReceivedRequest } from '../../tools/sandbox/src/request-log';

const isModelCall = ({ url }: ReceivedRequest) => url === '/v1/chat/completions';

/** Each request in a few words. */
export const outline = (requests: ReceivedRequest[]) =>
  requests.map((request) => (isModelCall(request) ? 'model' : `${request.method} ${request.url}`));

function bodyLines(request: ReceivedRequest): string[] {
  if (!isModelCall(request)) return request.body ? [request.body] : [];
  const { messages, ...rest } = JSON.parse(request.body!);
  const said = messages.flatMap(({ role, content }) => `${role}: ${content}`.split('\n'));
  return [JSON.stringify(rest), ...said];
}

/** Every request in full, laid out for a person to read. */
export const transcript = (requests: ReceivedRequest[]) =>
  requests
    .map(
      (request) =>
        `${[`${request.method} ${request.url}`, ...bodyLines(request)].join('\n    ')}\n`,
    )
    .join('');
