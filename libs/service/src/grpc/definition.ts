import type { ServiceDefinition } from '@grpc/grpc-js';
import { messageTypes } from '@interlock/proto';

export type Method = ServiceDefinition[string];

/** A message in which any field may be left out. */
export type Sparse<T> = T extends Date | Uint8Array
  ? T
  : T extends readonly (infer Item)[]
    ? readonly Sparse<Item>[]
    : T extends object
      ? { [Key in keyof T]?: Sparse<T[Key]> }
      : T;

/** Fills in what a sparse message leaves out: ts-proto would encode a missing string as "undefined". */
export function sparseEncoder(
  method: Method,
  side: 'request' | 'reply',
): (message: unknown) => Buffer {
  const codec = messageTypes[method.path]?.[side];
  if (!codec) throw new Error(`${method.path} is not in libs/proto`);
  const encode = side === 'request' ? method.requestSerialize : method.responseSerialize;
  return (message) => encode(codec.fromPartial((message ?? {}) as never));
}

export function namesOf({ path }: Method): { service: string; rpc: string } {
  const [, service = '', rpc = ''] = path.split('/');
  return { service, rpc };
}
