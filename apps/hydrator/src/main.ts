import { internal } from '@interlock/proto';
import { bootstrap } from '@interlock/service';
import { HydratorModule } from './hydrator.module';

await bootstrap({
  name: 'hydrator',
  module: HydratorModule,
  grpcServices: [internal.HydratorServiceService],
});
