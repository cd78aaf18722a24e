import { Module } from '@nestjs/common';
import { Backends } from './backends';
import { CallFactory } from './call-factory';

@Module({
  providers: [Backends, CallFactory],
  exports: [Backends, CallFactory],
})
export class OperationsModule {}
