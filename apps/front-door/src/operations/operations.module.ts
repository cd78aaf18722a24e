import { connectPeer, ENVIRONMENT, Service, STOP_SIGNAL } from '@interlock/service';
import type { Environment, PeerName } from '@interlock/settings';
import { Module } from '@nestjs/common';
import { Backends } from './backends';
import { CallFactory } from './call-factory';

@Module({
  providers: [
    Backends,
    CallFactory,
    {
      provide: Service,
      inject: [ENVIRONMENT, STOP_SIGNAL],
      useFactory: (environment: Environment, stopping: AbortSignal) => ({
        stopping,
        connect: (name: PeerName) => connectPeer(name, environment),
      }),
    },
  ],
  exports: [CallFactory],
})
export class OperationsModule {}
