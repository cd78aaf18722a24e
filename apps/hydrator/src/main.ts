import { internal } from '@interlock/proto';
import { runService } from '@interlock/service';
import { loadSettingNames } from '@interlock/settings';
import { HydratorModule } from './hydrator.module';

await runService({
  name: 'hydrator',
  start(service) {
    const settings = loadSettingNames(service.environment.config);
    const catalogue = service.connect('catalogue', internal.CatalogueServiceService);
    return service.serveInternal(HydratorModule.with(catalogue, settings), [
      internal.HydratorServiceService,
    ]);
  },
});
