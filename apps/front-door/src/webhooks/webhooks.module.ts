import { Module } from '@nestjs/common';
import { OperationsModule } from '../operations/operations.module';
import { WebhookRoutes } from './webhook-routes';

@Module({
  imports: [OperationsModule],
  providers: [WebhookRoutes],
})
export class WebhooksModule {}
