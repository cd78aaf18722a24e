import { Module } from '@nestjs/common';
import { DatabaseModule } from '../database/database.module';
import { Committer } from './committer';
import { ErasureStore } from './erasure-store';
import { EventStore } from './event-store';
import { MemoryStore } from './memory-store';
import { PlanStore } from './plan-store';
import { RunCounts } from './run-counts';
import { RunRows } from './run-rows';
import { RunSummaries } from './run-summaries';

/** Reads and writes the tables of the schema `runtime`. */
@Module({
  imports: [DatabaseModule],
  providers: [
    Committer,
    RunRows,
    RunSummaries,
    RunCounts,
    EventStore,
    PlanStore,
    MemoryStore,
    ErasureStore,
  ],
  exports: [
    Committer,
    RunRows,
    RunSummaries,
    RunCounts,
    EventStore,
    PlanStore,
    MemoryStore,
    ErasureStore,
  ],
})
export class StoreModule {}
