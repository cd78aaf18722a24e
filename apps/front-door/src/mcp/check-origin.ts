import { ServiceError } from '@interlock/service';
import type { onRequestHookHandler } from 'fastify';

/**
 * Only browsers send `Origin`. One that is not listed is refused, whatever its token. This is a hook
 * and not a guard, because Fastify refuses some requests itself before any guard runs.
 */
export const checkOrigin =
  (allowed: readonly string[]): onRequestHookHandler =>
  ({ headers: { origin } }, reply, done) => {
    if (origin === undefined) return done();
    if (!allowed.includes(origin)) {
      return done(new ServiceError('FORBIDDEN', 'This origin is not in auth.mcp_origins.'));
    }
    // The SDK writes to the raw response, so headers set on Fastify's reply would be lost.
    reply.raw.setHeader('access-control-allow-origin', origin);
    reply.raw.setHeader('access-control-expose-headers', 'www-authenticate');
    reply.raw.setHeader('vary', 'origin');
    done();
  };
