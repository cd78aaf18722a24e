import { SettingsModule } from '@interlock/service';
import { Module } from '@nestjs/common';
import { ConsoleModule } from './console/console.module';
import { loadDoorSettings } from './door-settings';
import { GrpcModule } from './grpc/grpc.module';
import { HttpModule } from './http/http.module';
import { McpModule } from './mcp/mcp.module';
import { WebhooksModule } from './webhooks/webhooks.module';

@Module({
  imports: [
    SettingsModule.forRoot(loadDoorSettings),
    GrpcModule,
    HttpModule,
    McpModule,
    WebhooksModule,
    ConsoleModule,
  ],
  exports: [GrpcModule],
})
export class FrontDoorModule {}
