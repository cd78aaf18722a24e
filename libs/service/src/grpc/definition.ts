import type { ServiceDefinition } from '@grpc/grpc-js';
import { messageTypes } from '@interlock/proto';

export type Method = ServiceDefinition[string];

/** A message in which any field may be left out. */
export type Draft<T> = T extends Date | Uint8Array
  ? T
  : T extends readonly (infer Item)[]
    ? readonly Draft<Item>[]
    : T extends object
      ? { [Key in keyof T]?: Draft<T[Key]> }
      : T;

/** Fills in what a draft leaves out: ts-proto would encode a missing string as "undefined". */
export function draftEncoder(
  method: Method,
  side: 'request' | 'reply',
): (draft: unknown) => Buffer {
  const codec = messageTypes[method.path]?.[side];
  if (!codec) throw new Error(`${method.path} is not in libs/proto`);
  const encode = side === 'request' ? method.requestSerialize : method.responseSerialize;
  return (draft) => encode(codec.fromPartial((draft ?? {}) as never));
}

export function namesOf({ path }: Method): { service: string; rpc: string } {
  const [, service = '', rpc = ''] = path.split('/');
  return { service, rpc };
}
