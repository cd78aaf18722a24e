import { Module } from '@nestjs/common';
import { Capacity } from './capacity';
import { Issuer } from './issuer';
import { TokenVerifier } from './tokens';

/** Who is calling, and whether there is room for the call. A module that uses the guards imports it. */
@Module({
  providers: [Capacity, Issuer, TokenVerifier],
  exports: [Capacity, Issuer, TokenVerifier],
})
export class CallersModule {}
