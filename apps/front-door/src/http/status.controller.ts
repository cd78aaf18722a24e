import { ServiceError, STOP_SIGNAL } from '@interlock/service';
import { Controller, Get, Inject } from '@nestjs/common';
import { openApiDocument } from './openapi';

/** The probes and the OpenAPI document. They need no token. */
@Controller()
export class StatusController {
  private openApi?: object;

  constructor(@Inject(STOP_SIGNAL) private readonly stopSignal: AbortSignal) {}

  @Get('healthz')
  health(): object {
    return { status: 'ok' };
  }

  /** It asks no other service, because that one's outage would make every replica unready at once. */
  @Get('readyz')
  readiness(): object {
    if (this.stopSignal.aborted)
      throw new ServiceError('UNAVAILABLE', 'This replica is not serving.');
    return { status: 'ok' };
  }

  @Get('openapi.json')
  description(): object {
    return (this.openApi ??= openApiDocument());
  }
}
