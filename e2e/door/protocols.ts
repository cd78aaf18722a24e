import { Client as GrpcClient, credentials, Metadata } from '@grpc/grpc-js';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { onTestFinished } from 'vitest';

/** One gRPC call with nothing added: no retry, no key, and only the metadata given. */
export function bareCall(address, method, request, headers = {}, options = {}): Promise<any> {
  const client = new GrpcClient(address, credentials.createInsecure(), options);
  const metadata = Metadata.fromHttp2Headers(headers);
  const encode = Buffer.isBuffer(request) ? (bytes) => bytes : method.requestSerialize;
  return new Promise((resolve, reject) =>
    client.makeUnaryRequest(
      method.path,
      encode,
      method.responseDeserialize,
      request,
      metadata,
      { deadline: Date.now() + 60_000 },
      (error, reply) => (error ? reject(error) : resolve(reply)),
    ),
  ).finally(() => client.close());
}

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** The official MCP client, connected for the length of a test. */
export async function connectMcp(url: string, token: string, options = {}) {
  const client = new Client({ name: 'test', version: '1' }, options);
  const requestInit = { headers: bearer(token) };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }));
  onTestFinished(() => client.close());
  return {
    client,
    async call(name: string, args = {}) {
      const { content, isError = false }: any = await client.callTool({ name, arguments: args });
      return { isError, text: content[0].text, json: JSON.parse(content[0].text) };
    },
  };
}

/** Calls an MCP tool with arguments that are already JSON text. */
export const postMcp = (api, name: string, argumentsJson: string, headers = {}) =>
  api.post(
    '/mcp',
    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${argumentsJson}}}`,
    { headers: { accept: 'application/json, text/event-stream', ...headers } },
  );

/** The text of the tool's result in such a reply. */
export const toolText = ({ text }): string =>
  JSON.parse(/^data: (.*)$/m.exec(text)?.[1] ?? text).result.content[0].text;

/** Opens a run's event stream. It resolves once the server has begun to answer. */
export async function openEvents(api, runId: string, headers = {}, signal?: AbortSignal) {
  const response = await api.fetch(`/v1/runs/${runId}/events`, {
    headers: { accept: 'text/event-stream', ...headers },
    signal,
  });
  return response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream()) as AsyncIterable<any>;
}
