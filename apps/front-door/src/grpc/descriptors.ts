import {
  create,
  createFileRegistry,
  type DescMessage,
  type DescMethod,
  fromBinary,
} from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { fileDescriptors } from '@interlock/proto';

export const PACKAGE = 'interlock.v1';

const registry = createFileRegistry(
  create(FileDescriptorSetSchema, {
    file: fileDescriptors.map((file) =>
      fromBinary(FileDescriptorProtoSchema, Buffer.from(file, 'base64')),
    ),
  }),
);

/** `rpc` is `Service/Rpc`. */
export function describeRpc(rpc: string): DescMethod {
  const [service, name] = rpc.split('/');
  const methods = registry.getService(`${PACKAGE}.${service}`)?.methods;
  const method = methods?.find((each) => each.name === name);
  if (!method) throw new Error(`${PACKAGE} has no RPC ${rpc}.`);
  return method;
}

export function describeMessage(name: string): DescMessage {
  const message = registry.getMessage(`${PACKAGE}.${name}`);
  if (!message) throw new Error(`${PACKAGE} has no message ${name}.`);
  return message;
}
