import { promisify } from 'node:util';
import { Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import { fromJSON } from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';
import protobuf from 'protobufjs';

const PROTO = `
  syntax = "proto3";
  package bank;
  service Ledger { rpc Post(Entry) returns (Entry); }
  message Entry { int32 amount = 1; }
`;

/** A status, and after a space the pushback that goes with it. */
type Answer = keyof typeof status | `${keyof typeof status} ${number}`;

/** `bank.Ledger/Post`, which answers as scripted and records the key of each call. */
export async function startLedger() {
  const definition = fromJSON(protobuf.parse(PROTO).root.toJSON());
  const server = new Server();
  const keys: unknown[] = [];
  let answers: Answer[] = [];

  server.addService(definition['bank.Ledger'] as any, {
    Post({ metadata, request }: any, reply: any) {
      keys.push(metadata.get('idempotency-key')[0]);
      const [name, pushback] = (answers.shift() ?? 'OK').split(' ');
      const trailers = new Metadata();
      if (pushback) trailers.set('grpc-retry-pushback-ms', pushback);
      reply(name === 'OK' ? null : { code: status[name], metadata: trailers }, request);
    },
  });
  new ReflectionService(definition).addToServer(server);
  const bind = promisify(server.bindAsync.bind(server));
  const port = await bind('127.0.0.1:0', ServerCredentials.createInsecure());

  return {
    url: `grpc://127.0.0.1:${port}`,
    keys,
    /** Forgets earlier calls. After these answers, every call succeeds. */
    script(...next: Answer[]) {
      answers = next;
      keys.length = 0;
    },
    close: () => server.forceShutdown(),
  };
}
