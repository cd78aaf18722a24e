// Writes src/generated: ts-proto's output, one index for each package, and the raw descriptors.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fromBinary, toBinary } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';

const INDEXES = {
  v1: 'interlock.v1',
  internal: 'interlock.internal.v1',
  health: 'grpc.health.v1',
  rpc: 'google.rpc',
};

const bufScript = createRequire(import.meta.url).resolve('@bufbuild/buf/bin/buf');

/** @type {(...args: string[]) => Buffer} */
const buf = (...args) =>
  execFileSync(process.execPath, [bufScript, ...args], {
    cwd: import.meta.dirname,
    stdio: ['ignore', 'pipe', 'inherit'],
  });

/** @type {(name: string, lines: string[]) => void} */
const write = (name, lines) =>
  writeFileSync(`${import.meta.dirname}/src/generated/${name}.ts`, `${lines.join('\n')}\n`);

buf('generate');
const { file: files } = fromBinary(
  FileDescriptorSetSchema,
  buf('build', '--as-file-descriptor-set', '--exclude-source-info', '--output', '-'),
);

for (const [name, protoPackage] of Object.entries(INDEXES)) {
  const modules = files.filter((file) => file.package === protoPackage);
  write(name, [
    'export {};',
    ...modules.map((file) => `export * from './${file.name.replace(/\.proto$/, '')}';`),
  ]);
}

write('descriptors', [
  '/** Every FileDescriptorProto of the module, in base64, imports first. */',
  'export const fileDescriptors: readonly string[] = [',
  ...files.map(
    (file) => `  '${Buffer.from(toBinary(FileDescriptorProtoSchema, file)).toString('base64')}',`,
  ),
  '];',
]);

/** @type {(typeName: string) => string} */
function codecOf(typeName) {
  const [index] = Object.entries(INDEXES).find(([, name]) => typeName.startsWith(`.${name}.`));
  return `${index}.${typeName.split('.').at(-1)}`;
}

write('message-types', [
  ...Object.keys(INDEXES).map((name) => `import * as ${name} from './${name}';`),
  'type Codec = { fromPartial(partial: never): unknown };',
  '/** The codecs of each RPC, by its path. */',
  'export const messageTypes: Record<string, { request: Codec; reply: Codec }> = {',
  ...files.flatMap((file) =>
    file.service.flatMap((service) =>
      service.method.map(
        ({ name, inputType, outputType }) =>
          `  '/${file.package}.${service.name}/${name}': { request: ${codecOf(inputType)}, reply: ${codecOf(outputType)} },`,
      ),
    ),
  ),
  '};',
]);
