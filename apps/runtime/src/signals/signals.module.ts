import { Module } from '@nestjs/common';
import { ClockModule } from '../clock/clock.module';
import { DriverModule } from '../driver/driver.module';
import { LeasesModule } from '../leases/leases.module';
import { StoreModule } from '../store/store.module';
import { WorkerModule } from '../worker/worker.module';
import { SignalDefinitions } from './signal-definitions';
import { SignalExpiry } from './signal-expiry';
import { SignalIntake } from './signal-intake';
import { SignalRoom } from './signal-room';
import { SignalsController } from './signals.controller';

/** Accepts signals, and bounds those that no run takes. The driver and the worker deliver them. */
@Module({
  imports: [ClockModule, StoreModule, LeasesModule, DriverModule, WorkerModule],
  controllers: [SignalsController],
  providers: [SignalIntake, SignalDefinitions, SignalRoom, SignalExpiry],
})
export class SignalsModule {}
