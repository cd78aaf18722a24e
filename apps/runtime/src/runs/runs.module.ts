import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { RunReader } from './run-reader';

/** Rebuilds runs from their events. */
@Module({
  imports: [StoreModule],
  providers: [RunReader],
  exports: [RunReader],
})
export class RunsModule {}
