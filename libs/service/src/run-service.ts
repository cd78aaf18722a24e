import { setFlagsFromString } from 'node:v8';
import 'reflect-metadata';
import {
  readDatabaseUrl,
  readEnvironment,
  type ServiceName,
  SettingsError,
} from '@interlock/settings';
import { explainListenError } from './application/listen-error';
import { Service } from './service';
import { log } from './telemetry/log';
import { serveMetrics } from './telemetry/metrics-server';
import { startTracing } from './telemetry/tracing';

/** EX_CONFIG of sysexits.h: starting again with the same settings will not help. */
const BAD_SETTINGS_EXIT_CODE = 78;

export interface ServiceProgram {
  name: ServiceName;
  database?: {
    migrate(url: string): Promise<void>;
    /** Whether an error means that the database cannot be reached. */
    isOutage(error: unknown): boolean;
  };
  /** Resolves once the service is serving. */
  start(service: Service): Promise<unknown>;
}

/** The whole life of a service's process, from its settings to its exit code. */
export async function runService(program: ServiceProgram): Promise<void> {
  // A service has about one core, on which helper threads cost a short collection more than they save.
  setFlagsFromString('--no-parallel-scavenge');
  log.setBindings({ service: program.name });
  process.on('uncaughtException', (err) => {
    log.fatal({ err }, 'stopped by an unexpected error');
    process.exit(1);
  });
  try {
    if (process.env.INTERLOCK_MIGRATE_ONLY) {
      await program.database?.migrate(readDatabaseUrl());
      log.info('the database is up to date');
    } else {
      await serveUntilStopped(program);
    }
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    console.error(error.message);
    process.exit(BAD_SETTINGS_EXIT_CODE);
  }
  process.exit(0);
}

async function serveUntilStopped(program: ServiceProgram): Promise<void> {
  const { name, database } = program;
  const environment = readEnvironment(name);
  log.level = environment.logLevel;
  const service = new Service(name, environment, (error) => database?.isOutage(error) ?? false);
  service.onClose(await startTracing(name));
  await database?.migrate(environment.databaseUrl);

  // From here on the service may hold work, so a signal waits for the start and then drains.
  const stopRequested = new Promise((resolve) => {
    for (const event of ['SIGTERM', 'SIGINT', 'disconnect']) process.on(event, resolve);
    if (process.send && !process.connected) resolve(undefined);
  });
  try {
    await program.start(service);
    if (environment.metricsAddress) await serveMetrics(name, environment.metricsAddress);
    await service.serveHealth();
  } catch (error) {
    throw explainListenError(error, environment);
  }
  log.info('ready');
  if (process.connected) process.send?.('ready');

  await stopRequested;
  log.info('draining');
  await service.shutDown();
  log.info('stopped');
}
