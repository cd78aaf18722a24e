import { PROTOCOL_VERSION_META_KEY } from '@modelcontextprotocol/client';
import { createParser } from 'eventsource-parser';
import { linesOf } from '../files/lines';
import { findServer, type RemoteOptions } from '../remote/server';
import { reportFailure } from '../terminal/failures';

const [PARSE_ERROR, INTERNAL_ERROR] = [-32_700, -32_603];

/** As much of a JSON-RPC message as it takes to address it. */
interface Envelope {
  readonly id?: string | number;
  readonly method?: string;
  readonly params?: { readonly name?: string; readonly _meta?: Record<string, string> };
  readonly result?: { readonly protocolVersion?: string };
}

const write = (json: string): void => void process.stdout.write(`${json.replace(/[\r\n]/g, '')}\n`);

const refuse = (id: Envelope['id'] | null, code: number, message: string): void =>
  write(JSON.stringify({ jsonrpc: '2.0', id, error: { code, message } }));

/** Relays each message as text. The SDK's transports would parse it, and round its numbers. */
class Bridge {
  #agreedVersion: string | undefined;

  constructor(private readonly options: RemoteOptions) {}

  async relay(line: string): Promise<void> {
    let message: Envelope;
    try {
      message = { ...(JSON.parse(line) as Envelope) };
    } catch {
      return refuse(null, PARSE_ERROR, 'The line is not JSON.');
    }
    try {
      for (const reply of await this.#post(line, message)) {
        if (message.method === 'initialize') {
          this.#agreedVersion = (JSON.parse(reply) as Envelope).result?.protocolVersion;
        }
        write(reply);
      }
    } catch (error) {
      reportFailure(error);
      if (message.id !== undefined) refuse(message.id, INTERNAL_ERROR, (error as Error).message);
    }
  }

  async #post(line: string, { method, params }: Envelope): Promise<string[]> {
    // Found anew each time, so that the dev stack may start later, restart or gain routes.
    const api = await findServer(this.options).api('requester');
    const version = params?._meta?.[PROTOCOL_VERSION_META_KEY] ?? this.#agreedVersion;
    const response = await api.relay('/mcp', line, {
      accept: 'application/json, text/event-stream',
      ...(version && { 'mcp-protocol-version': version }),
      ...(method && { 'mcp-method': method }),
      ...(params?.name && { 'mcp-name': encodeURIComponent(params.name) }),
    });
    if (!response.isEventStream) return response.text ? [response.text] : [];
    const replies: string[] = [];
    createParser({ onEvent: ({ data }) => data && replies.push(data) }).feed(response.text);
    return replies;
  }
}

export async function mcp(options: RemoteOptions): Promise<void> {
  const bridge = new Bridge(options);
  for await (const line of linesOf(process.stdin.setEncoding('utf8'))) {
    if (line.trim()) void bridge.relay(line);
  }
}
