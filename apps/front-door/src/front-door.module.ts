import { Service } from '@interlock/service';
import { type DynamicModule, Inject, Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { Capacity } from './callers/capacity';
import { Issuer } from './callers/issuer';
import { Tokens } from './callers/tokens';
import { type DoorSettings, SETTINGS } from './door-settings';
import { Entrance } from './entrance';
import { GrpcController } from './grpc/grpc.controller';
import { addApiRoutes } from './http/api-routes';
import { addConsoleRoutes } from './http/console-routes';
import { StatusController } from './http/status.controller';
import { addMcpRoutes } from './mcp/mcp-routes';
import { Backends } from './operations/backends';

@Module({
  controllers: [GrpcController, StatusController],
  providers: [Backends, Capacity, Entrance, Issuer, Tokens],
})
export class FrontDoorModule implements OnModuleInit {
  static of(service: Service, settings: DoorSettings): DynamicModule {
    return {
      module: FrontDoorModule,
      providers: [
        { provide: Service, useValue: service },
        { provide: SETTINGS, useValue: settings },
      ],
    };
  }

  constructor(
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(SETTINGS) private readonly settings: DoorSettings,
    @Inject(Entrance) private readonly entrance: Entrance,
    @Inject(Issuer) private readonly issuer: Issuer,
  ) {}

  /** MCP and the console each get a scope, so that their hooks cost the API nothing. */
  onModuleInit(): void {
    const fastify = this.host.httpAdapter.getInstance<FastifyInstance>();
    const { auth } = this.settings;
    addApiRoutes(fastify, this.entrance);
    fastify.register((scope, _, done) => {
      addMcpRoutes(scope, this.entrance, auth, this.issuer);
      done();
    });
    fastify.register((scope) => addConsoleRoutes(scope, auth, this.issuer));
  }
}
