import { Service, type ServiceError } from '@interlock/service';
import type { LimitSettings } from '@interlock/settings';
import { Inject, Injectable } from '@nestjs/common';
import { Capacity, type Place } from './callers/capacity';
import { Tokens } from './callers/tokens';
import { type DoorSettings, SETTINGS } from './door-settings';
import { Backends } from './operations/backends';
import type { Call } from './operations/operation';

export interface Arrival extends Pick<Call, 'deadline' | 'hungUp'> {
  readonly authorization: string | undefined;
}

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
  async enter({ authorization, ...arrival }: Arrival): Promise<{ call: Call; place: Place }> {
    const bearer = await this.tokens.check(authorization);
    const call = { ...bearer, ...arrival, backends: this.backends, limits: this.limits };
    return { call, place: this.capacity.take() };
  }

  classify(error: unknown): ServiceError {
    return this.service.classify(error);
  }
}
