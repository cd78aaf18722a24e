import { create, createFileRegistry, type FileRegistry } from '@bufbuild/protobuf';
import { protoCamelCase } from '@bufbuild/protobuf/reflect';
import {
  type DescriptorProto,
  type FileDescriptorProto,
  FileDescriptorSetSchema,
} from '@bufbuild/protobuf/wkt';

type Scoped = readonly [name: string, message: DescriptorProto];

const messagesIn = (scope: string, messages: DescriptorProto[]): Scoped[] =>
  messages.flatMap((message): Scoped[] => {
    const name = `${scope}.${message.name}`;
    return [[name, message], ...messagesIn(name, message.nestedType)];
  });

const packageOf = (file: FileDescriptorProto): string => file.package && `.${file.package}`;

/**
 * Makes a registry from file descriptors in any order. Those of servers built on
 * `@grpc/proto-loader` lack what `protoc` fills in: imports, JSON names and full type names.
 */
export function linkDescriptors(files: FileDescriptorProto[]): FileRegistry {
  const owners = new Map<string, FileDescriptorProto>();
  for (const file of files) {
    const messages = messagesIn(packageOf(file), file.messageType);
    for (const [name] of messages) owners.set(name, file);
    for (const [scope, { enumType }] of [[packageOf(file), file] as const, ...messages]) {
      for (const { name } of enumType) owners.set(`${scope}.${name}`, file);
    }
  }

  const seen = new Set<FileDescriptorProto>();
  const ordered: FileDescriptorProto[] = [];

  /** Finds a name as protobuf does, from the innermost scope outwards, and links its file first. */
  function resolve(name: string, scope: string): string {
    const full = name.startsWith('.') ? name : `${scope}.${name}`;
    const owner = owners.get(full);
    if (owner) link(owner);
    return owner || !scope ? full : resolve(name, scope.slice(0, scope.lastIndexOf('.')));
  }

  function link(file: FileDescriptorProto): void {
    if (seen.has(file)) return;
    seen.add(file);
    for (const [scope, message] of messagesIn(packageOf(file), file.messageType)) {
      message.extension = [];
      for (const field of message.field) {
        field.jsonName ||= protoCamelCase(field.name);
        if (field.typeName) field.typeName = resolve(field.typeName, scope);
      }
    }
    for (const method of file.service.flatMap((service) => service.method)) {
      method.inputType = resolve(method.inputType, packageOf(file));
      method.outputType = resolve(method.outputType, packageOf(file));
    }
    ordered.push(Object.assign(file, { dependency: [], publicDependency: [], extension: [] }));
  }

  files.forEach(link);
  return createFileRegistry(create(FileDescriptorSetSchema, { file: ordered }));
}
