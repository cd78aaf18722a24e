import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type FileRegistry, fromBinary } from '@bufbuild/protobuf';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import {
  type FileDescriptorProto,
  FileDescriptorProtoSchema,
  FileDescriptorSetSchema,
} from '@bufbuild/protobuf/wkt';
import { type Client, type Metadata, type ServiceError, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { linkDescriptors } from './link-descriptors';

const decodeFile = (bytes: Uint8Array): FileDescriptorProto =>
  fromBinary(FileDescriptorProtoSchema, bytes);

/** A `.proto` file, or the descriptor set that `buf build` or `protoc --include_imports` writes. */
export function descriptorsFromFile(path: string): FileRegistry {
  if (!path.endsWith('.proto')) {
    return linkDescriptors(fromBinary(FileDescriptorSetSchema, readFileSync(path)).file);
  }
  const definitions = loadSync(path, { keepCase: true, includeDirs: [dirname(path)] });
  const message = Object.values(definitions).find((entry) => 'fileDescriptorProtos' in entry);
  return linkDescriptors(((message?.fileDescriptorProtos ?? []) as Buffer[]).map(decodeFile));
}

/** Field numbers in the reflection protocol, which are the same in both of its versions. */
const FILE_BY_FILENAME = 3;
const FILE_CONTAINING_SYMBOL = 4;
const FILE_DESCRIPTOR_RESPONSE = 4;
const FILE_DESCRIPTOR_PROTO = 1;

/** The descriptors of one service, from the server itself. Empty if it knows no such service. */
export async function descriptorsByReflection(
  client: Client,
  service: string,
  metadata: Metadata,
  deadline: number,
): Promise<FileRegistry> {
  let version = 'v1';
  const ask = (field: number, name: string): Promise<FileDescriptorProto[]> =>
    new Promise((resolve, reject) => {
      client
        .makeBidiStreamRequest(
          `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`,
          (bytes: Uint8Array) => Buffer.from(bytes),
          (bytes) =>
            fieldsNumbered(FILE_DESCRIPTOR_RESPONSE, bytes)
              .flatMap((response) => fieldsNumbered(FILE_DESCRIPTOR_PROTO, response))
              .map(decodeFile),
          metadata,
          { deadline },
        )
        .on('data', resolve)
        .on('error', reject)
        .on('end', () => resolve([]))
        .end(new BinaryWriter().tag(field, WireType.LengthDelimited).string(name).finish());
    });

  const found = await ask(FILE_CONTAINING_SYMBOL, service).catch((error: ServiceError) => {
    if (error.code !== status.UNIMPLEMENTED) throw error;
    version = 'v1alpha';
    return ask(FILE_CONTAINING_SYMBOL, service);
  });
  const files = new Map(found.map((file) => [file.name, file]));
  for (const file of files.values()) {
    for (const name of file.dependency) {
      if (files.has(name)) continue;
      for (const more of await ask(FILE_BY_FILENAME, name)) {
        if (!files.has(more.name)) files.set(more.name, more);
      }
    }
  }
  return linkDescriptors([...files.values()]);
}

function fieldsNumbered(wanted: number, message: Uint8Array): Uint8Array[] {
  const reader = new BinaryReader(message);
  const fields: Uint8Array[] = [];
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    if (number === wanted) fields.push(reader.bytes());
    else reader.skip(type, number);
  }
  return fields;
}
