import { Module } from '@nestjs/common';
import { Capacity } from './capacity';
import { OidcIssuer } from './issuer';
import { TokenVerifier } from './tokens';

/** Who is calling, and whether there is room for the call. A module that uses the guards imports it. */
@Module({
  providers: [Capacity, OidcIssuer, TokenVerifier],
  exports: [Capacity, OidcIssuer, TokenVerifier],
})
export class CallersModule {}
