import { countRequest, type ErrorClassifier, inSpan } from '@interlock/service';
import type { FastifyReply, FastifyRequest } from 'fastify';

/**
 * Traces and counts one request, and keeps its answer out of caches. `name` is its name in spans and
 * metrics. What `handle` throws goes to `ProblemFilter`.
 */
export async function observeRequest(
  name: string,
  request: FastifyRequest,
  reply: FastifyReply,
  errors: ErrorClassifier,
  handle: () => Promise<void>,
): Promise<void> {
  const began = performance.now();
  const { traceparent } = request.headers;
  const span = {
    kind: 'SERVER' as const,
    attributes: { 'http.request.method': request.method, 'http.route': request.routeOptions.url },
    parent: typeof traceparent === 'string' ? traceparent : undefined,
  };
  let code = 'OK';
  reply.header('cache-control', 'no-store').header('x-content-type-options', 'nosniff');
  try {
    await inSpan(name, span, handle);
  } catch (error) {
    const failure = errors.classify(error);
    code = failure.code;
    throw failure;
  } finally {
    countRequest('http', name, code, performance.now() - began);
  }
}
