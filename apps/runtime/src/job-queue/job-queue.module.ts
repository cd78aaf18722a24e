import { Module } from '@nestjs/common';
import { ClockModule } from '../clock/clock.module';
import { DatabaseModule } from '../database/database.module';
import { JobQueue } from './job-queue';
import { QueueProbes } from './probes';

/** The adapter for pg-boss. */
@Module({
  imports: [ClockModule, DatabaseModule],
  providers: [JobQueue, QueueProbes],
  exports: [JobQueue, QueueProbes],
})
export class JobQueueModule {}
