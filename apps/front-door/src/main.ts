import { v1 } from '@interlock/proto';
import { runService } from '@interlock/service';
import { loadSettings, SettingsError } from '@interlock/settings';
import { NestFactory } from '@nestjs/core';
import { Entrance } from './entrance';
import { FrontDoorModule } from './front-door.module';
import { admitCalls } from './grpc/admit-calls';
import { statusOf } from './grpc/status';
import { createHttpAdapter } from './http/http-server';
import { ProblemFilter } from './http/problem.filter';
import { bundleLimit, goalRequestLimit } from './operations/limits';

const PUBLIC_SERVICES = [v1.RunServiceService, v1.CatalogueServiceService, v1.AuditServiceService];

await runService({
  name: 'front-door',
  async start(service) {
    const { config, httpAddress } = service.environment;
    const { auth, limits, front_door } = loadSettings(config, ['auth', 'limits', 'front_door']);
    if (!auth) {
      const problem = 'INVALID_SETTING auth is missing; set auth.issuer and auth.audience';
      throw new SettingsError([`${config}: ${problem}`]);
    }

    const app = await NestFactory.create(
      FrontDoorModule.of(service, { auth, limits, front_door }),
      await createHttpAdapter(service),
      { ...service.nestOptions, bodyParser: false },
    );
    app.useGlobalFilters(new ProblemFilter(service));
    await service.servePublic(app, PUBLIC_SERVICES, {
      maxRequestSize: Math.max(goalRequestLimit(limits).bytes, bundleLimit(limits).bytes),
      interceptors: [admitCalls(app.get(Entrance))],
      statusOf,
    });
    await app.listen(httpAddress.port, httpAddress.host);
  },
});
