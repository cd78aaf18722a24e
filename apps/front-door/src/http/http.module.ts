import { Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { CallersModule } from '../callers/callers.module';
import { OperationsModule } from '../operations/operations.module';
import { ApiRoutes } from './api-routes';
import { AuthenticatedRequests } from './authenticated-requests';
import { ConnectionDrain } from './connection-drain';
import { ProblemFilter } from './problem.filter';
import { StatusController } from './status.controller';

@Module({
  imports: [CallersModule, OperationsModule],
  controllers: [StatusController],
  providers: [
    ApiRoutes,
    AuthenticatedRequests,
    ConnectionDrain,
    { provide: APP_FILTER, useClass: ProblemFilter },
  ],
  exports: [AuthenticatedRequests],
})
export class HttpModule {}
