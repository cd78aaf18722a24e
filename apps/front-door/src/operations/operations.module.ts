import { Module } from '@nestjs/common';
import { Backends } from './backends';
import { CallFactory } from './call-factory';

@Module({
  providers: [Backends, CallFactory],
  exports: [CallFactory],
})
export class OperationsModule {}
