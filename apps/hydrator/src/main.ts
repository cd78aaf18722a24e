import { internal } from '@interlock/proto';
import { log, runService } from '@interlock/service';
import { loadSettingNames } from '@interlock/settings';
import { HydratorModule } from './hydrator.module';

await runService({
  name: 'hydrator',
  start(service) {
    const settings = loadSettingNames(service.environment.config);
    const { services, unresolvedServices } = settings;
    if (services.length > 1 && unresolvedServices.length > 0) {
      log.warn(
        { services: unresolvedServices },
        'a variable in these URLs is not set, so controls may miss that two services are one',
      );
    }
    const catalogue = service.connect('catalogue', internal.CatalogueServiceService);
    return service.serveInternal(HydratorModule.with(catalogue, settings), [
      internal.HydratorServiceService,
    ]);
  },
});
