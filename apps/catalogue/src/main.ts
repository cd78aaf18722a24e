import { isOutage, migrate, openPool } from '@interlock/postgres';
import { internal } from '@interlock/proto';
import { runService } from '@interlock/service';
import { CatalogueModule } from './catalogue.module';
import { migrations, SCHEMA } from './tables';

await runService({
  name: 'catalogue',
  database: { migrate: (url) => migrate(url, SCHEMA, migrations), isOutage },
  start(service) {
    const { databaseUrl, databasePoolSize } = service.environment;
    const pool = openPool(databaseUrl, { max: databasePoolSize });
    service.onClose(() => pool.end());
    return service.serveInternal(CatalogueModule.on(pool), [internal.CatalogueServiceService]);
  },
});
