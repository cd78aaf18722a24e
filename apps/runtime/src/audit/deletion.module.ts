import { Module } from '@nestjs/common';
import { ClockModule } from '../clock/clock.module';
import { DatabaseModule } from '../database/database.module';
import { DriverModule } from '../driver/driver.module';
import { HoldsModule } from '../holds/holds.module';
import { RunsModule } from '../runs/runs.module';
import { BatchStore } from '../store/batch-store';
import { DeletionStore } from '../store/deletion-store';
import { StoreModule } from '../store/store.module';
import { UnusedPlans } from '../store/unused-plans';
import { DeletionSweeper } from './deletion-sweeper';
import { PlanDeletion } from './plan-deletion';
import { RunDeletion } from './run-deletion';

/** Deletes old runs, batches and plans. */
@Module({
  imports: [ClockModule, DatabaseModule, StoreModule, HoldsModule, RunsModule, DriverModule],
  providers: [DeletionStore, UnusedPlans, BatchStore, RunDeletion, PlanDeletion, DeletionSweeper],
})
export class DeletionModule {}
