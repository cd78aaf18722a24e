import { once } from 'node:events';
import { createServer } from 'node:http';
import type { Address } from '@interlock/settings';
import { collectDefaultMetrics, register } from 'prom-client';

/** Metrics have a port of their own, so that exposing the API does not expose them. */
export async function serveMetrics(service: string, { host, port }: Address): Promise<void> {
  register.setDefaultLabels({ app: 'interlock', service });
  collectDefaultMetrics();
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end();
    register.metrics().then(
      (text) => response.writeHead(200, { 'content-type': register.contentType }).end(text),
      () => response.writeHead(500).end(),
    );
  });
  await once(server.listen(port, host), 'listening');
}
