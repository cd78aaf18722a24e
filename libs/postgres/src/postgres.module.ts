import { ENVIRONMENT, shutdownStep } from '@interlock/service';
import type { Environment } from '@interlock/settings';
import { type DynamicModule, Inject, Module, type OnApplicationShutdown } from '@nestjs/common';
import pg from 'pg';
import { openPool, type PoolOptions } from './pool';

/** Provides the service's `pg.Pool`. The module is global, so Nest closes it after all others. */
@Module({})
export class PostgresModule implements OnApplicationShutdown {
  static forRoot({ session }: Pick<PoolOptions, 'session'> = {}): DynamicModule {
    const useFactory = ({ databaseUrl, databasePoolSize }: Environment): pg.Pool =>
      openPool(databaseUrl, { max: databasePoolSize, session });
    return {
      module: PostgresModule,
      global: true,
      providers: [{ provide: pg.Pool, inject: [ENVIRONMENT], useFactory }],
      exports: [pg.Pool],
    };
  }

  constructor(@Inject(pg.Pool) private readonly pool: pg.Pool) {}

  onApplicationShutdown(): Promise<void> {
    return shutdownStep(this.pool.end());
  }
}
