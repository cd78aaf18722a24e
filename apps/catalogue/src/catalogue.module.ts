import { queriesIn } from '@interlock/postgres';
import { type DynamicModule, Module } from '@nestjs/common';
import pg from 'pg';
import { ActiveVersions } from './active-versions';
import { CatalogueController } from './catalogue.controller';
import { Publications } from './publications';
import { Routes } from './routes';
import { DATABASE, SCHEMA, type Tables } from './tables';

@Module({ controllers: [CatalogueController], providers: [ActiveVersions, Publications, Routes] })
export class CatalogueModule {
  static on(pool: pg.Pool): DynamicModule {
    return {
      module: CatalogueModule,
      providers: [
        { provide: pg.Pool, useValue: pool },
        { provide: DATABASE, useValue: queriesIn<Tables>(SCHEMA, pool) },
      ],
    };
  }
}
