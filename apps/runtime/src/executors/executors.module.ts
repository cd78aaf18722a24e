import { SETTINGS } from '@interlock/service';
import { Module } from '@nestjs/common';
import type { ExecutorSettings } from './executor-kinds';
import { Executors } from './executors';

const useFactory = (settings: ExecutorSettings): Executors => new Executors(settings);

/** Makes calls to services, models and scripts. */
@Module({
  providers: [{ provide: Executors, inject: [SETTINGS], useFactory }],
  exports: [Executors],
})
export class ExecutorsModule {}
