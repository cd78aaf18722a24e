import { queriesIn } from '@interlock/postgres';
import { Module } from '@nestjs/common';
import pg from 'pg';
import { ActiveVersionStore } from './active-version-store';
import { PublicationStore } from './publication-store';
import { RouteStore } from './route-store';
import { type CatalogueTables, DATABASE, SCHEMA } from './tables';

const STORES = [ActiveVersionStore, PublicationStore, RouteStore];

/** All of the catalogue's SQL. Every method that it exports takes a namespace or a reference. */
@Module({
  providers: [
    {
      provide: DATABASE,
      inject: [pg.Pool],
      useFactory: (pool: pg.Pool) => queriesIn<CatalogueTables>(SCHEMA, pool),
    },
    ...STORES,
  ],
  exports: STORES,
})
export class StoreModule {}
