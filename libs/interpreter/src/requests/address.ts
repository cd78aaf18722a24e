import { itemsOf, type JsonText, kindOf, textOf } from '@interlock/json';
import { PLACEHOLDER, type Tool } from '@interlock/plan';
import type { RequestTarget } from '../changes/stored-request';
import type { ToolRequest } from '../request';
import { StepError } from '../step-error';
import type { Fields } from './request-context';

type ToolTarget = Extract<RequestTarget, { kind: ToolRequest['kind'] }>;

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

/**
 * Makes the address of a request from its fields. With GET, only the `named` fields are sent, in
 * the query.
 */
export function address(
  tool: Tool,
  fields: Map<string, JsonText>,
  named: readonly string[],
): { target: ToolTarget; sent: Fields } {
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
