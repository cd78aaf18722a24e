import { isOutage, migrate } from '@interlock/postgres';
import { internal } from '@interlock/proto';
import { bootstrap } from '@interlock/service';
import { CatalogueModule } from './catalogue.module';
import { migrations } from './store/migrations';
import { SCHEMA } from './store/tables';

await bootstrap({
  name: 'catalogue',
  module: CatalogueModule,
  grpcServices: [internal.CatalogueServiceService],
  database: { migrate: (url) => migrate(url, SCHEMA, migrations), isOutage },
});
