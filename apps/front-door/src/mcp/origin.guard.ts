import { ServiceError, SETTINGS } from '@interlock/service';
import { type CanActivate, type ExecutionContext, Inject, Injectable } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { DoorSettings } from '../door-settings';

/** Only browsers send `Origin`. One that is not listed is refused, whatever its token. */
@Injectable()
export class OriginGuard implements CanActivate {
  constructor(@Inject(SETTINGS) private readonly settings: DoorSettings) {}

  canActivate(context: ExecutionContext): boolean {
    const http = context.switchToHttp();
    const { origin } = http.getRequest<FastifyRequest>().headers;
    if (origin === undefined) return true;
    if (!this.settings.auth.mcp_origins.includes(origin)) {
      throw new ServiceError('FORBIDDEN', 'This origin is not in auth.mcp_origins.');
    }
    // The SDK writes to the raw response, so headers set on Fastify's reply would be lost.
    const response = http.getResponse<FastifyReply>().raw;
    response.setHeader('access-control-allow-origin', origin);
    response.setHeader('access-control-expose-headers', 'www-authenticate');
    response.setHeader('vary', 'origin');
    return true;
  }
}
