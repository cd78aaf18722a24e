import { itemsOf, type JsonText, kindOf, textOf } from '@interlock/json';
import { PLACEHOLDER, type Tool } from '@interlock/plan';
import type { GrpcRequest, HttpRequest } from '../request';
import { StepError } from '../step-error';
import type { Fields } from './building';

/** A request to a tool, but for its body. */
type Target = Omit<HttpRequest, 'body'> | Omit<GrpcRequest, 'body'>;

function escaped(name: string, json: JsonText): string {
  const text = textOf(json);
  if (/\p{Cs}/u.test(text)) {
    throw new StepError('INVALID_INPUT', `${name} holds half a surrogate pair, which a URL cannot`);
  }
  return encodeURIComponent(text);
}

function segment(name: string, json: JsonText | undefined): string {
  const usable = json && ['string', 'number', 'boolean'].includes(kindOf(json));
  // Servers resolve `.` and `..` even when they are escaped, and an empty segment names another path.
  if (usable && !/^\.{0,2}$/.test(textOf(json))) return escaped(name, json);
  throw new StepError('INVALID_INPUT', `the URL needs ${name} as text other than "", "." and ".."`);
}

/** Aims a body at a tool's endpoint. With GET, only the `named` fields go, in the query. */
export function address(
  tool: Tool,
  fields: Map<string, JsonText>,
  named: readonly string[],
): { target: Target; sent: Fields } {
  const { id, endpoint, effect, timeoutMs } = tool;
  const { service } = endpoint;
  if (endpoint.protocol === 'grpc') {
    return {
      target: { kind: 'grpc', tool: id, service, effect, timeoutMs, rpc: endpoint.rpc },
      sent: [...fields],
    };
  }
  const inPath = new Set<string>();
  let path = endpoint.url.replace(PLACEHOLDER, (_, name: string) => {
    inPath.add(name);
    return segment(name, fields.get(name));
  });
  let sent = [...fields];
  if (endpoint.method === 'GET') {
    sent = sent.filter(([name]) => inPath.has(name) || named.includes(name));
    const query = sent
      .filter(([name, json]) => !inPath.has(name) && json !== 'null')
      .flatMap(([name, json]) =>
        (kindOf(json) === 'array' ? itemsOf(json) : [json]).map(
          (value) => `${encodeURIComponent(name)}=${escaped(name, value)}`,
        ),
      );
    if (query.length > 0) path += (path.includes('?') ? '&' : '?') + query.join('&');
  }
  return {
    target: { kind: 'http', tool: id, service, effect, timeoutMs, method: endpoint.method, path },
    sent,
  };
}
