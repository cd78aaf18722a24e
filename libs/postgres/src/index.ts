export { migrate } from './migrate';
export { isOutage } from './outage';
export { openPool, type PoolOptions, queriesIn } from './pool';
export { PostgresModule } from './postgres.module';
export { whilePostgresRestarts } from './while-restarting';
