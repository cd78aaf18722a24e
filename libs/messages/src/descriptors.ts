import {
  create,
  createFileRegistry,
  type DescField,
  type DescMessage,
  fromBinary,
  type Registry,
} from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { fileDescriptors } from '@interlock/proto';

const JSON_SUFFIX = '_json';

let registry: Registry | undefined;

/** Describes all our protos. It is built on first use, so that a service starts sooner. */
export function protoRegistry(): Registry {
  return (registry ??= createFileRegistry(
    create(FileDescriptorSetSchema, {
      file: fileDescriptors.map((file) =>
        fromBinary(FileDescriptorProtoSchema, Buffer.from(file, 'base64')),
      ),
    }),
  ));
}

/** `typeName` includes the package, as in `interlock.v1.Run`. */
export function describeMessage(typeName: string): DescMessage {
  const message = protoRegistry().getMessage(typeName);
  if (!message) throw new Error(`libs/proto has no message ${typeName}.`);
  return message;
}

/** Whether the field holds JSON text, as `goal_json` does. */
export const holdsJson = ({ name }: DescField): boolean => name.endsWith(JSON_SUFFIX);

/** The field's name in the HTTP API's JSON: its own, without `_json`. */
export const jsonNameOf = (field: DescField): string =>
  holdsJson(field) ? field.name.slice(0, -JSON_SUFFIX.length) : field.name;
