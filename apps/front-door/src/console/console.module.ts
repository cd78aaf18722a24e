import { SETTINGS } from '@interlock/service';
import { Inject, Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { CallersModule } from '../callers/callers.module';
import { OidcIssuer } from '../callers/issuer';
import type { DoorSettings } from '../door-settings';
import { addConsoleRoutes } from './console-routes';

@Module({ imports: [CallersModule] })
export class ConsoleModule implements OnModuleInit {
  constructor(
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(SETTINGS) private readonly settings: DoorSettings,
    @Inject(OidcIssuer) private readonly issuer: OidcIssuer,
  ) {}

  /** The console is a Fastify plugin, so that its security headers and hooks apply to it alone. */
  onModuleInit(): void {
    this.host.httpAdapter
      .getInstance<FastifyInstance>()
      .register((scope) => addConsoleRoutes(scope, this.settings.auth, this.issuer));
  }
}
