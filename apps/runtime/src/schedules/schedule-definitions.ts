import { type Namespace, parseNamespace } from '@interlock/namespaces';
import type { internal } from '@interlock/proto';
import { CATALOGUE, type CatalogueClient, ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';

const CALL = { safe: true, timeoutMs: 5000 };

export type Schedule = internal.ScheduleDefinition & { readonly namespace: Namespace };

/** The schedules as they are applied now. The catalogue is asked each time, and sends them only if they changed. */
@Injectable()
export class ScheduleDefinitions {
  private known?: { readonly revision: number; readonly schedules: readonly Schedule[] };

  constructor(@Inject(CATALOGUE) private readonly catalogue: CatalogueClient) {}

  async ofAllNamespaces(): Promise<readonly Schedule[]> {
    const { known } = this;
    const reply = await this.catalogue.getSchedules({ knownRevision: known?.revision }, CALL);
    if (known?.revision === reply.revision) return known.schedules;
    const schedules = reply.schedules.map((schedule) => ({
      ...schedule,
      namespace: parseNamespace(schedule.namespace),
    }));
    this.known = { revision: reply.revision, schedules };
    return schedules;
  }

  async list(namespace: Namespace): Promise<Schedule[]> {
    return (await this.ofAllNamespaces()).filter((schedule) => schedule.namespace === namespace);
  }

  async find(namespace: Namespace, id: string): Promise<Schedule> {
    const found = (await this.list(namespace)).find((schedule) => schedule.id === id);
    if (!found) throw new ServiceError('NOT_FOUND', `There is no schedule ${JSON.stringify(id)}.`);
    return found;
  }
}
