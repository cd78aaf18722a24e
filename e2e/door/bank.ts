import { readFileSync } from 'node:fs';
import { InterlockClient } from '@interlock/client';
import { afterAll, beforeEach } from 'vitest';
import { completion, startStack, startStandIn } from '../harness';

export const DEFINITIONS = readFileSync(new URL('bank.yaml', import.meta.url), 'utf8');

export const REQUESTER = {
  sub: 'requester',
  claims: ['refunds:write', 'accounts:read', 'cards:freeze'],
};
export const APPROVER = { sub: 'approver-a', human: true, roles: ['refund-approver'] };
export const OPERATOR = { sub: 'operator-1', human: true, roles: ['operator'] };
export const AUDITOR = { sub: 'auditor-1', roles: ['auditor'] };
export const PUBLISHER = { sub: 'pipeline', roles: ['publisher'] };
export const STRANGER = { sub: 'stranger', human: true };

/** Starts a stack with the routes of `bank.yaml`, for all the tests of a file. */
export async function openBank({ settings = {}, ...options }: any = {}) {
  const service = await startStandIn();
  const script = () => {
    service.reset();
    service.on('*', (request) => ({ text: request.text }));
    service.on('POST /chat/completions', completion('Done.'));
  };
  script();
  beforeEach(script);

  const stack = await startStack({
    definitions: DEFINITIONS,
    ...options,
    settings: {
      services: { bank: { url: service.url } },
      models: { default: { url: service.url, name: 'stand-in' } },
      ...settings,
    },
  });
  const clients: InterlockClient[] = [];
  afterAll(async () => {
    for (const client of clients) client.close();
    await stack.stop();
    await service.close();
  });

  return {
    stack,
    service,
    /** The gRPC client, as that identity or as the holder of that token. */
    client(caller, more = {}) {
      const token = typeof caller === 'object' ? () => stack.token(caller) : caller;
      clients.push(new InterlockClient({ address: stack.grpc, token, ...more }));
      return clients.at(-1)!;
    },
    /** Keeps the service from answering until the returned function is called. */
    hold(pattern = 'POST /echo') {
      let release!: () => void;
      const released = new Promise<void>((resolve) => (release = resolve));
      service.on(pattern, (request) => released.then(() => ({ text: request.text })));
      return release;
    },
  };
}

/** The status and code of a reply, to compare in one go. */
export const outcome = ({ status, json }) => [status, json?.code].filter(Boolean).join(' ');

/** What a promise is rejected with. It fails if the promise is fulfilled. */
export const refusalOf = (promise: Promise<unknown>): Promise<any> =>
  promise.then(
    (value) => Promise.reject(new Error(`It was not refused: ${JSON.stringify(value)}`)),
    (error) => error,
  );

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
