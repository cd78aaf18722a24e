import { ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { errors, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import { type DoorSettings, SETTINGS } from '../door-settings';
import { type Caller, callerOf } from './identity';
import { Issuer } from './issuer';

export interface Bearer {
  readonly caller: Caller;
  /** Milliseconds since the epoch. */
  readonly expiresAt: number;
}

export const TOKEN_EXPIRED = 'The token has expired.';

const BEARER = /^Bearer +(\S+)$/i;
/** For an issuer whose clock is a little ahead. It never lengthens a token's life. */
const CLOCK_SKEW_SECONDS = 30;
/** So that a long-lived token stops working soon after its key is withdrawn. */
const RECHECK_MS = 60 * 60_000;

const refusal = (message: string): ServiceError => new ServiceError('UNAUTHENTICATED', message);

/** Checks bearer tokens. A signature is verified once, not on each call. */
@Injectable()
export class Tokens {
  private readonly verified = new LRUCache<string, Bearer>({
    maxSize: 16 * 2 ** 20,
    sizeCalculation: (_, header) => header.length,
    ttl: RECHECK_MS,
  });

  constructor(
    @Inject(SETTINGS) private readonly settings: DoorSettings,
    @Inject(Issuer) private readonly issuer: Issuer,
  ) {}

  async check(authorization = ''): Promise<Bearer> {
    const bearer = this.verified.get(authorization) ?? (await this.verify(authorization));
    if (Date.now() >= bearer.expiresAt) throw refusal(TOKEN_EXPIRED);
    return bearer;
  }

  private async verify(authorization: string): Promise<Bearer> {
    const token = BEARER.exec(authorization)?.[1];
    if (!token) throw refusal('This call needs a token: send "Authorization: Bearer <JWT>".');

    const { auth } = this.settings;
    const { payload } = await jwtVerify<{ exp: number }>(token, this.issuer.keyFor, {
      issuer: auth.issuer,
      audience: auth.audience,
      requiredClaims: ['exp'],
      clockTolerance: CLOCK_SKEW_SECONDS,
    }).catch((error: unknown) => {
      throw error instanceof ServiceError ? error : refusal(reasonOf(error));
    });

    const bearer = { caller: callerOf(payload, auth), expiresAt: payload.exp * 1000 };
    this.verified.set(authorization, bearer);
    return bearer;
  }
}

const CLAIM_FAULTS: Readonly<Record<string, string>> = {
  iss: 'The token is from another issuer.',
  aud: 'The token is meant for another audience.',
  exp: 'The token has no expiry.',
  nbf: 'The token is not valid yet.',
};

function reasonOf(error: unknown): string {
  if (error instanceof errors.JWTExpired) return TOKEN_EXPIRED;
  if (error instanceof errors.JWTClaimValidationFailed) {
    return CLAIM_FAULTS[error.claim] ?? `The token's "${error.claim}" claim is not valid.`;
  }
  return "The token is not a JWT signed with one of the issuer's keys.";
}
