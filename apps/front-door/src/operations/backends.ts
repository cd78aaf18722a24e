import {
  CATALOGUE,
  type CatalogueClient,
  HYDRATOR,
  type HydratorClient,
  RUNTIME,
  type RuntimeClient,
  STOP_SIGNAL,
} from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';

/** For a call that is safe to send again if its answer is lost. */
export const SAFE = { safe: true } as const;

/** The services behind the front door. */
@Injectable()
export class Backends {
  constructor(
    @Inject(RUNTIME) readonly runtime: RuntimeClient,
    @Inject(CATALOGUE) readonly catalogue: CatalogueClient,
    @Inject(HYDRATOR) readonly hydrator: HydratorClient,
    /** Aborts when this replica begins to shut down. */
    @Inject(STOP_SIGNAL) readonly stopping: AbortSignal,
  ) {}
}
