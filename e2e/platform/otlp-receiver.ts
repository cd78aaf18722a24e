import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import protobuf from 'protobufjs';

/** The fields of OTLP's trace export that the tests read. */
const ExportRequest = protobuf
  .parse(
    `syntax = "proto3";
    message ExportRequest { repeated ResourceSpans resources = 1; }
    message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopes = 2; }
    message Resource { repeated Attribute attributes = 1; }
    message ScopeSpans { repeated Span spans = 2; }
    message Span {
      bytes trace = 1; bytes id = 2; bytes parent = 4; string name = 5;
      repeated Attribute attributes = 9;
    }
    message Attribute { string key = 1; Value value = 2; }
    message Value { oneof kind { string text = 1; int32 number = 3; } }`,
  )
  .root.lookupType('ExportRequest');

const hex = (bytes) => Buffer.from(bytes).toString('hex');
const byKey = (attributes) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, value[value.kind]]));

const spansIn = (body: Buffer) =>
  (ExportRequest.decode(body) as any).resources.flatMap(({ resource, scopes }) =>
    scopes
      .flatMap(({ spans }) => spans)
      .map(({ trace, id, parent, name, attributes }) => ({
        service: byKey(resource.attributes)['service.name'],
        name,
        trace: hex(trace),
        id: hex(id),
        parent: hex(parent),
        attributes: byKey(attributes),
      })),
  );

export async function startOtlpReceiver() {
  const bodies: Buffer[] = [];
  const server = createServer(async (request, response) => {
    bodies.push(await buffer(request).catch(() => Buffer.alloc(0)));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    spans: (): any[] => bodies.flatMap(spansIn),
    /** Every byte received, whichever field held it. */
    text: () => Buffer.concat(bodies).toString(),
    close: () => server.close().closeAllConnections(),
  };
}
