import { PUBLIC_GRPC_OPTIONS, type PublicGrpcOptions, SETTINGS } from '@interlock/service';
import { Module } from '@nestjs/common';
import { CallersModule } from '../callers/callers.module';
import type { DoorSettings } from '../door-settings';
import { bundleLimit, goalRequestLimit, signalRequestLimit } from '../operations/limits';
import { OperationsModule } from '../operations/operations.module';
import { RpcHandlers } from './rpc-handlers';
import { statusOf } from './status';
import { UploadInterceptor } from './upload.interceptor';

const grpcOptions = (
  { limits }: DoorSettings,
  uploads: UploadInterceptor,
  handlers: RpcHandlers,
): PublicGrpcOptions => ({
  maxRequestSize: Math.max(
    goalRequestLimit(limits).bytes,
    signalRequestLimit(limits).bytes,
    bundleLimit(limits).bytes,
  ),
  interceptors: [uploads.intercept],
  handlerOf: (path) => handlers.handlerOf(path),
  statusOf,
});

@Module({
  imports: [CallersModule, OperationsModule],
  providers: [
    RpcHandlers,
    UploadInterceptor,
    {
      provide: PUBLIC_GRPC_OPTIONS,
      inject: [SETTINGS, UploadInterceptor, RpcHandlers],
      useFactory: grpcOptions,
    },
  ],
  exports: [PUBLIC_GRPC_OPTIONS],
})
export class GrpcModule {}
