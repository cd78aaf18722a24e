import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Entrance } from '../entrance';
import { OPERATIONS } from '../operations';
import { boundedStream } from '../operations/bounded-stream';
import { PLAIN_REQUEST_LIMIT } from '../operations/limits';
import { type Operation, requireRole } from '../operations/operation';
import { exchange } from './exchange';
import { eventStreamAt, isEventStream, layoutOf } from './layout';
import { readBody } from './read-body';
import { type HttpParts, readInput } from './read-input';
import { sendStream } from './send-stream';

type Handler = (request: FastifyRequest, reply: FastifyReply) => Promise<FastifyReply>;

function handlerFor(operation: Operation, entrance: Entrance): Handler {
  const layout = layoutOf(operation);
  const limit = operation.size?.(entrance.limits) ?? PLAIN_REQUEST_LIMIT;
  const label = `${operation.method} ${operation.path}`;

  return (request, reply) =>
    exchange(entrance, label, request, reply, async (call, place) => {
      requireRole(operation, call);
      const body = operation.method === 'POST' ? await readBody(request.raw, limit, place) : '';
      const { params, query, headers } = request;
      const parts = { params, query, headers, body } as HttpParts;
      const input = readInput(operation, layout, parts, call.limits);

      if ('stream' in operation) {
        const answers = boundedStream(operation, input, call);
        return sendStream(reply, operation.mediaType, answers, (error) => entrance.classify(error));
      }
      const { json, running } = await operation.answer(input, call);
      reply
        .code(running ? 202 : 200)
        .type('application/json')
        .send(json);
    });
}

/** Serves each operation at its path. */
export function addApiRoutes(fastify: FastifyInstance, entrance: Entrance): void {
  for (const operation of Object.values(OPERATIONS)) {
    if (isEventStream(operation)) continue;
    const twin = eventStreamAt(operation.path);
    const plain = handlerFor(operation, entrance);
    const streamed = twin && handlerFor(twin, entrance);
    fastify.route({
      method: operation.method,
      url: operation.path.replace(/\{(\w+)\}/g, ':$1'),
      exposeHeadRoute: false,
      handler: (request, reply) =>
        streamed && request.headers.accept?.includes('text/event-stream')
          ? streamed(request, reply)
          : plain(request, reply),
    });
  }
}
