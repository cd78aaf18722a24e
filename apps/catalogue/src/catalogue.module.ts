import { PostgresModule, queriesIn } from '@interlock/postgres';
import { Module } from '@nestjs/common';
import pg from 'pg';
import { ActiveVersions } from './active-versions';
import { CatalogueController } from './catalogue.controller';
import { Publications } from './publications';
import { Routes } from './routes';
import { DATABASE, SCHEMA, type Tables } from './tables';

@Module({
  imports: [PostgresModule.forRoot()],
  controllers: [CatalogueController],
  providers: [
    {
      provide: DATABASE,
      inject: [pg.Pool],
      useFactory: (pool: pg.Pool) => queriesIn<Tables>(SCHEMA, pool),
    },
    ActiveVersions,
    Publications,
    Routes,
  ],
})
export class CatalogueModule {}
