import type { ServerResponse } from 'node:http';
import { countRequest, inSpan, ServiceError } from '@interlock/service';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Place } from '../callers/capacity';
import type { Entrance } from '../entrance';
import type { Call } from '../operations/operation';
import { sendProblem } from './problem';

const HUNG_UP = new ServiceError('UNAVAILABLE', 'The caller hung up.');

export function hangUpSignal(response: ServerResponse): AbortSignal {
  if (response.destroyed) return AbortSignal.abort(HUNG_UP);
  const gone = new AbortController();
  response.once('close', () => gone.abort(HUNG_UP));
  return gone.signal;
}

/** Serves one request that needs a token. It is traced and counted, and a failure is a problem. */
export async function exchange(
  entrance: Entrance,
  name: string,
  request: FastifyRequest,
  reply: FastifyReply,
  serve: (call: Call, place: Place) => Promise<void>,
): Promise<FastifyReply> {
  const began = performance.now();
  const { authorization, traceparent } = request.headers;
  const span = {
    kind: 'SERVER' as const,
    attributes: { 'http.request.method': request.method, 'http.route': request.routeOptions.url },
    parent: typeof traceparent === 'string' ? traceparent : undefined,
  };
  let code = 'OK';
  reply.header('cache-control', 'no-store').header('x-content-type-options', 'nosniff');
  try {
    await inSpan(name, span, async () => {
      const { bearer, place } = await entrance.enter(authorization);
      try {
        await serve(
          entrance.callOf(bearer, () => hangUpSignal(reply.raw)),
          place,
        );
      } catch (error) {
        if (error !== HUNG_UP) throw error;
      } finally {
        place.release();
      }
    });
  } catch (error) {
    const failure = entrance.classify(error);
    code = failure.code;
    if (!reply.sent) sendProblem(reply, failure);
  }
  countRequest('http', name, code, performance.now() - began);
  return reply;
}
