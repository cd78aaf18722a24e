import { log } from '@interlock/service';
import { Module } from '@nestjs/common';
import { Clock, SystemClock } from './clock';

/**
 * An end-to-end test puts its own clock under this key, from a module that it has Node load first.
 * No setting or call replaces the clock, and a release contains no clock that can be moved.
 */
const TEST_CLOCK = Symbol.for('interlock.runtime.test-clock');

function chooseClock(): Clock {
  const testClock = Reflect.get(globalThis, TEST_CLOCK) as Clock | undefined;
  if (testClock) log.warn('this runtime uses a test clock');
  return testClock ?? new SystemClock();
}

@Module({ providers: [{ provide: Clock, useFactory: chooseClock }], exports: [Clock] })
export class ClockModule {}
