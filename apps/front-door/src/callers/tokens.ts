import type { Namespace } from '@interlock/namespaces';
import { ServiceError, SETTINGS } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { errors, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import type { DoorSettings } from '../door-settings';
import { whyMcpOnly, whyNotForMcp } from './agent-tokens';
import { type Caller, callerOf } from './identity';
import { OidcIssuer } from './issuer';
import { membershipsOf } from './memberships';

export interface VerifiedToken {
  /** Who the caller is in each namespace that they may see. */
  readonly memberships: ReadonlyMap<Namespace, Caller>;
  /** Milliseconds since the epoch. */
  readonly expiresAt: number;
  /** Set if an MCP client may have signed in for it. It is the refusal outside /mcp. */
  readonly mcpOnly?: string;
  /** The refusal at /mcp, if there is one. */
  readonly notForMcp?: string;
}

export const TOKEN_EXPIRED = 'The token has expired.';

const BEARER = /^Bearer +(\S+)$/i;
/** For an issuer whose clock is a little ahead. It never lengthens a token's life. */
const CLOCK_SKEW_SECONDS = 30;
/** A cached token is verified again after this, in case its key has been withdrawn. */
const RECHECK_MS = 60 * 60_000;

const refusal = (message: string): ServiceError => new ServiceError('UNAUTHENTICATED', message);

/** Checks bearer tokens. A signature is verified once, not on each call. */
@Injectable()
export class TokenVerifier {
  private readonly verified = new LRUCache<string, VerifiedToken>({
    maxSize: 16 * 2 ** 20,
    sizeCalculation: (_, header) => header.length,
    ttl: RECHECK_MS,
  });

  constructor(
    @Inject(SETTINGS) private readonly settings: DoorSettings,
    @Inject(OidcIssuer) private readonly issuer: OidcIssuer,
  ) {}

  async verify(authorization = '', isMcp = false): Promise<VerifiedToken> {
    const token = this.verified.get(authorization) ?? (await this.verifyJwt(authorization));
    if (Date.now() >= token.expiresAt) throw refusal(TOKEN_EXPIRED);
    if (token.mcpOnly && !isMcp) throw refusal(token.mcpOnly);
    // A 401 would make the client sign in again, which cannot help.
    if (token.notForMcp && isMcp) throw new ServiceError('FORBIDDEN', token.notForMcp);
    return token;
  }

  private async verifyJwt(authorization: string): Promise<VerifiedToken> {
    const jwt = BEARER.exec(authorization)?.[1];
    if (!jwt) throw refusal('This call needs a token: send "Authorization: Bearer <JWT>".');

    const { auth, namespaces } = this.settings;
    const { payload } = await jwtVerify<{ exp: number }>(jwt, this.issuer.keyFor, {
      issuer: auth.issuer,
      audience: auth.audience,
      requiredClaims: ['exp'],
      clockTolerance: CLOCK_SKEW_SECONDS,
    }).catch((error: unknown) => {
      throw error instanceof ServiceError ? error : refusal(reasonOf(error));
    });

    const caller = callerOf(payload, auth);
    const token = {
      memberships: membershipsOf(caller, Object.keys(namespaces), auth.mcp_scopes),
      mcpOnly: whyMcpOnly(payload, caller, auth),
      notForMcp: whyNotForMcp(payload, caller, auth),
      expiresAt: payload.exp * 1000,
    };
    this.verified.set(authorization, token);
    return token;
  }
}

const CLAIM_MESSAGES: Readonly<Record<string, string>> = {
  iss: 'The token is from another issuer.',
  aud: 'The token is meant for another audience than those in auth.audience.',
  exp: 'The token has no expiry.',
  nbf: 'The token is not valid yet.',
};

function reasonOf(error: unknown): string {
  if (error instanceof errors.JWTExpired) return TOKEN_EXPIRED;
  if (error instanceof errors.JWTClaimValidationFailed) {
    return CLAIM_MESSAGES[error.claim] ?? `The token's "${error.claim}" claim is not valid.`;
  }
  return "The token is not a JWT signed with one of the issuer's keys.";
}
