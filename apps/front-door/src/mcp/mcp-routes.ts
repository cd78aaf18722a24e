import { kindOf } from '@interlock/json';
import { invalidRequest, ServiceError } from '@interlock/service';
import type { AuthSettings } from '@interlock/settings';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Issuer } from '../callers/issuer';
import type { Entrance } from '../entrance';
import { exchange } from '../http/exchange';
import { sendProblem } from '../http/problem';
import { readBody } from '../http/read-body';
import { admitJson, goalRequestLimit } from '../operations/limits';

const METADATA_PATH = '/.well-known/oauth-protected-resource/mcp';
/** A goal lies within `params.arguments` of a message. */
const MESSAGE = { what: 'The message', code: 'INVALID_REQUEST', envelope: 3 } as const;

/** This server as the caller reaches it. It is only ever told back to that same caller. */
function originOf({ headers, protocol, host }: FastifyRequest): string {
  return `${headers['x-forwarded-proto'] === 'https' ? 'https' : protocol}://${host}`;
}

/** Only browsers send `Origin`. One that is not listed is refused, whatever its token. */
function admitOrigin(request: FastifyRequest, reply: FastifyReply, allowed: string[]): boolean {
  const { origin } = request.headers;
  if (origin === undefined) return true;
  if (!allowed.includes(origin)) return false;
  // Set on the raw response, which is what the SDK writes to.
  reply.raw.setHeader('access-control-allow-origin', origin);
  reply.raw.setHeader('access-control-expose-headers', 'www-authenticate');
  reply.raw.setHeader('vary', 'origin');
  return true;
}

export function addMcpRoutes(
  scope: FastifyInstance,
  entrance: Entrance,
  auth: AuthSettings,
  issuer: Issuer,
): void {
  scope.addHook('onRequest', (request, reply, done) => {
    if (admitOrigin(request, reply, auth.mcp_origins)) return done();
    sendProblem(reply, new ServiceError('FORBIDDEN', 'This origin is not in auth.mcp_origins.'));
  });

  for (const path of ['/mcp', METADATA_PATH])
    scope.options(path, (request, reply) =>
      reply
        .header('access-control-allow-methods', 'GET, POST')
        .header(
          'access-control-allow-headers',
          request.headers['access-control-request-headers'] ?? '',
        )
        .code(204)
        .send(),
    );

  // RFC 9728: tells a client that has no token where to get one.
  if (issuer.origin) {
    scope.get(METADATA_PATH, (request) => ({
      resource: `${originOf(request)}/mcp`,
      authorization_servers: [auth.issuer],
    }));
  }

  scope.route({
    method: ['POST', 'GET', 'DELETE'],
    url: '/mcp',
    handler(request, reply) {
      if (issuer.origin) {
        const metadata = encodeURI(originOf(request) + METADATA_PATH);
        reply.header('www-authenticate', `Bearer resource_metadata="${metadata}"`);
      }
      return exchange(entrance, `${request.method} /mcp`, request, reply, async (call, place) => {
        reply.removeHeader('www-authenticate');
        // There are no sessions to end, and the server never speaks first.
        if (request.method !== 'POST') return void reply.code(405).header('allow', 'POST').send();

        const body = await readBody(request.raw, goalRequestLimit(call.limits), place);
        const message = admitJson(body, MESSAGE, call.limits);
        if (kindOf(message) !== 'object')
          throw invalidRequest('Send one JSON-RPC message at a time.');
        // The SDK is slow to load, and many deployments never need it.
        const { serveMcp } = await import('./mcp-server');
        const classify = (error: unknown): ServiceError => entrance.classify(error);
        await serveMcp(request.raw, reply.hijack().raw, { call, message, classify });
      });
    },
  });
}
