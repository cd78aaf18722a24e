import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { isOutage } from '@interlock/postgres';
import { internal } from '@interlock/proto';
import { reportBacklog, runService, type Service } from '@interlock/service';
import { loadSettings } from '@interlock/settings';
import pRetry, { type Options } from 'p-retry';
import { ActiveVersions } from './api/active-versions';
import { Erasures } from './audit/erasures';
import { retentionPoller } from './audit/retention';
import { Executors } from './executors';
import { Callbacks } from './queue/callbacks';
import { readBacklog } from './queue/job-counts';
import { JobKeeper } from './queue/job-keeper';
import { openQueues } from './queue/queues';
import { Engine } from './runs/engine';
import { Standings } from './runs/standings';
import { RuntimeModule } from './runtime.module';
import { Database } from './store/database';
import { migrateStore } from './store/migrations';

// By default the heap may grow to four times its live size between collections.
setFlagsFromString('--heap-growing-percent=80');

/** A database that does not answer must not keep the process from stopping. */
const CLOSING_MS = 3000;

const WHILE_POSTGRES_RESTARTS: Options = {
  retries: Infinity,
  minTimeout: 100,
  maxTimeout: 500,
  maxRetryTime: 30_000,
  shouldRetry: ({ error }) => isOutage(error),
};

const briefly = (work: Promise<unknown>): Promise<unknown> =>
  Promise.race([work, sleep(CLOSING_MS)]);

async function start(service: Service): Promise<void> {
  const { config, databaseUrl, databasePoolSize } = service.environment;
  const settings = loadSettings(config, [
    'services',
    'models',
    'scripts',
    'limits',
    'runtime',
    'audit',
    'callback',
  ]);
  const db = new Database(databaseUrl, databasePoolSize);
  const executors = new Executors(settings);
  const hydrator = service.connect('hydrator', internal.HydratorServiceService);
  const engine = new Engine(db, executors, new Standings(hydrator), settings);
  const boss = await pRetry(() => openQueues(db), WHILE_POSTGRES_RESTARTS);
  const callbacks = settings.callback && new Callbacks(boss, executors, settings.callback);
  const jobs = new JobKeeper(boss, engine, callbacks);
  const versions = new ActiveVersions(
    service.connect('catalogue', internal.CatalogueServiceService),
    hydrator,
    engine.plans,
  );

  const module = RuntimeModule.with(engine, versions, settings.audit.signing_key);
  const app = await service.serveInternal(module, [internal.RuntimeServiceService]);
  const { retention: retentionMs } = settings.audit;
  const retention =
    retentionMs === undefined ? undefined : retentionPoller(db, app.get(Erasures), retentionMs);
  jobs.start();
  retention?.poke();
  reportBacklog(() => readBacklog(db));

  service.onDrain(async () => {
    const drained = engine.drain();
    await briefly(Promise.all([jobs.stopTaking(), retention?.stop()]));
    await drained;
    // Runs that were handed back may rest in a moment, and their callers would rather hear that.
    await engine.lookout.closeWithin(1000);
  });
  service.onClose(() => briefly(db.close()));
  service.onClose(() => briefly(Promise.all([jobs.stop(), executors.close()])));
  // A job that was being fetched as the drain began still has to be handed back.
  service.onClose(() => engine.idleWithin(CLOSING_MS));
}

await runService({
  name: 'runtime',
  database: { migrate: migrateStore, isOutage },
  start,
});
