import { Service, type ServiceError } from '@interlock/service';
import type { LimitSettings } from '@interlock/settings';
import { Inject, Injectable } from '@nestjs/common';
import { Capacity, type Place } from './callers/capacity';
import { type Bearer, Tokens } from './callers/tokens';
import { type DoorSettings, SETTINGS } from './door-settings';
import { Backends } from './operations/backends';
import type { Call } from './operations/operation';

/** What every protocol does before it reads a request: check the token, then find it room. */
@Injectable()
export class Entrance {
  readonly limits: LimitSettings;

  constructor(
    @Inject(SETTINGS) settings: DoorSettings,
    @Inject(Service) private readonly service: Service,
    @Inject(Tokens) private readonly tokens: Tokens,
    @Inject(Capacity) private readonly capacity: Capacity,
    @Inject(Backends) private readonly backends: Backends,
  ) {
    this.limits = settings.limits;
  }

  /** Whoever enters must release the place. */
  async enter(authorization: string | undefined): Promise<{ bearer: Bearer; place: Place }> {
    return { bearer: await this.tokens.check(authorization), place: this.capacity.take() };
  }

  callOf({ caller, expiresAt }: Bearer, hungUp: Call['hungUp'], deadline = Infinity): Call {
    return { caller, expiresAt, hungUp, deadline, backends: this.backends, limits: this.limits };
  }

  classify(error: unknown): ServiceError {
    return this.service.classify(error);
  }
}
