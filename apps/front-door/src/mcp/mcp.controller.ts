import { kindOf } from '@interlock/json';
import { ErrorClassifier, invalidRequest, SETTINGS } from '@interlock/service';
import {
  Controller,
  Delete,
  Get,
  Inject,
  NotFoundException,
  Options,
  Post,
  Req,
  Res,
  UseGuards,
} from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Issuer } from '../callers/issuer';
import type { DoorSettings } from '../door-settings';
import { AuthenticatedRequests, type HttpEndpoint } from '../http/authenticated-requests';
import { readBody } from '../http/read-body';
import { admitJson, goalRequestLimit } from '../operations/limits';
import { OriginGuard } from './origin.guard';

const MCP_PATH = '/mcp';
const METADATA_PATH = '/.well-known/oauth-protected-resource/mcp';
/** A goal is three levels deep in a message, under `params.arguments`. */
const MESSAGE = { what: 'The message', code: 'INVALID_REQUEST', envelope: 3 } as const;

/** This server's origin as the caller sees it. The caller controls it, so it goes to nobody else. */
function originOf({ headers, protocol, host }: FastifyRequest): string {
  return `${headers['x-forwarded-proto'] === 'https' ? 'https' : protocol}://${host}`;
}

@Controller()
@UseGuards(OriginGuard)
export class McpController {
  constructor(
    @Inject(SETTINGS) private readonly settings: DoorSettings,
    @Inject(Issuer) private readonly issuer: Issuer,
    @Inject(AuthenticatedRequests) private readonly requests: AuthenticatedRequests,
    @Inject(ErrorClassifier) private readonly errors: ErrorClassifier,
  ) {}

  @Options([MCP_PATH, METADATA_PATH])
  preflight(@Req() { headers }: FastifyRequest, @Res() reply: FastifyReply): void {
    reply
      .header('access-control-allow-methods', 'GET, POST')
      .header('access-control-allow-headers', headers['access-control-request-headers'] ?? '')
      .code(204)
      .send();
  }

  /** RFC 9728: tells a client that has no token where to get one. */
  @Get(METADATA_PATH)
  resourceMetadata(@Req() request: FastifyRequest): object {
    if (!this.issuer.origin) throw new NotFoundException();
    return {
      resource: originOf(request) + MCP_PATH,
      authorization_servers: [this.settings.auth.issuer],
    };
  }

  @Post(MCP_PATH)
  message(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.serve(request, reply, async (_request, _reply, call, reservation) => {
      const body = await readBody(request.raw, goalRequestLimit(call.limits), reservation);
      const message = admitJson(body, MESSAGE, call.limits);
      if (kindOf(message) !== 'object')
        throw invalidRequest('Send one JSON-RPC message at a time.');
      // The SDK is slow to load, and many deployments never need it.
      const { serveMcp } = await import('./mcp-server');
      const { classify } = this.errors;
      await serveMcp(request.raw, reply.hijack().raw, { call, message, classify });
    });
  }

  /** The server sends no message of its own, so there is no stream to open. */
  @Get(MCP_PATH)
  openStream(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.serve(request, reply, refuseMethod);
  }

  /** The server keeps no sessions, so there is none to end. */
  @Delete(MCP_PATH)
  endSession(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.serve(request, reply, refuseMethod);
  }

  /** A request that the guards refuse is told where to get a token. */
  private serve(
    request: FastifyRequest,
    reply: FastifyReply,
    respond: HttpEndpoint['respond'],
  ): Promise<void> {
    if (this.issuer.origin) {
      const metadata = encodeURI(originOf(request) + METADATA_PATH);
      reply.header('www-authenticate', `Bearer resource_metadata="${metadata}"`);
    }
    const endpoint: HttpEndpoint = {
      name: `${request.method} ${MCP_PATH}`,
      respond(...args) {
        reply.removeHeader('www-authenticate');
        return respond(...args);
      },
    };
    return this.requests.serve(endpoint, request, reply);
  }
}

function refuseMethod(_request: FastifyRequest, reply: FastifyReply): Promise<void> {
  reply.code(405).header('allow', 'POST').send();
  return Promise.resolve();
}
