import { internal } from '@interlock/proto';
import { type Peer, Service } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';

/** For a call that does no harm if a lost answer makes us send it again. */
export const SAFE = { safe: true } as const;

/** The services behind the front door. */
@Injectable()
export class Backends {
  readonly runtime: Peer<internal.RuntimeServiceService>;
  readonly catalogue: Peer<internal.CatalogueServiceService>;
  readonly hydrator: Peer<internal.HydratorServiceService>;
  /** Aborts when this replica begins to drain. */
  readonly stopping: AbortSignal;

  constructor(@Inject(Service) service: Service) {
    this.runtime = service.connect('runtime', internal.RuntimeServiceService);
    this.catalogue = service.connect('catalogue', internal.CatalogueServiceService);
    this.hydrator = service.connect('hydrator', internal.HydratorServiceService);
    this.stopping = service.stopping;
  }
}
