import type { DescMethod } from '@bufbuild/protobuf';
import { protoRegistry } from '@interlock/messages';

export const PACKAGE = 'interlock.v1';

/** `rpc` is `Service/Rpc`. */
export function describeRpc(rpc: string): DescMethod {
  const [service, name] = rpc.split('/');
  const methods = protoRegistry().getService(`${PACKAGE}.${service}`)?.methods;
  const method = methods?.find((each) => each.name === name);
  if (!method) throw new Error(`${PACKAGE} has no RPC ${rpc}.`);
  return method;
}
