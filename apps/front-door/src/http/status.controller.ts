import { Service, ServiceError } from '@interlock/service';
import { Controller, Get, Inject } from '@nestjs/common';
import { openApiDocument } from './openapi';

/** What the front door says about itself. None of it needs a token. */
@Controller()
export class StatusController {
  private openApi?: object;

  constructor(@Inject(Service) private readonly service: Service) {}

  @Get('healthz')
  health(): object {
    return { status: 'ok' };
  }

  /** It asks no other service: their outage would take every replica out at once, and help no one. */
  @Get('readyz')
  readiness(): object {
    if (!this.service.isReady)
      throw new ServiceError('UNAVAILABLE', 'This replica is not serving.');
    return { status: 'ok' };
  }

  @Get('openapi.json')
  description(): object {
    return (this.openApi ??= openApiDocument());
  }
}
