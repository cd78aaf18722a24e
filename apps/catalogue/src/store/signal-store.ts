import { type Namespace, toKey } from '@interlock/namespaces';
import { internal } from '@interlock/proto';
import { Inject, Injectable } from '@nestjs/common';
import { canBeStored } from './keys';
import { type CatalogueDatabase, DATABASE } from './tables';

@Injectable()
export class SignalStore {
  constructor(@Inject(DATABASE) private readonly db: CatalogueDatabase) {}

  async find(namespace: Namespace, id: string): Promise<internal.SignalDefinition | undefined> {
    if (!canBeStored(id)) return undefined;
    const row = await this.db
      .selectFrom('signals')
      .select('definition')
      .where('id', '=', toKey({ namespace, id }))
      .executeTakeFirst();
    return row && internal.SignalDefinition.create(JSON.parse(row.definition) as object);
  }
}
