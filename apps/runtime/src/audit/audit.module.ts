import { Module } from '@nestjs/common';
import { AccessModule } from '../access/access.module';
import { ClockModule } from '../clock/clock.module';
import { RunsModule } from '../runs/runs.module';
import { StoreModule } from '../store/store.module';
import { AuditController } from './audit.controller';
import { Erasures } from './erasures';
import { Exports } from './exports';
import { Replays } from './replays';
import { Retention } from './retention';

/** Exports, erasure, retention and replay. */
@Module({
  imports: [ClockModule, StoreModule, RunsModule, AccessModule],
  controllers: [AuditController],
  providers: [Exports, Erasures, Retention, Replays],
  exports: [Retention],
})
export class AuditModule {}
