import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { ServiceName } from '@interlock/settings';
import { CommandError } from '../command-error';
import { out } from '../terminal/print';

/** Every program is built into a folder beside this one's. */
const programOf = (service: ServiceName): URL => new URL(`../${service}/main.js`, import.meta.url);

/** Runs it in this process, so that signals reach it with nothing in between. */
export async function serve(service: ServiceName): Promise<void> {
  await import(programOf(service).href);
}

export function migrate(): void {
  for (const service of ['catalogue', 'runtime'] as const) {
    const { status } = spawnSync(process.execPath, [fileURLToPath(programOf(service))], {
      env: { ...process.env, INTERLOCK_MIGRATE_ONLY: '1' },
      stdio: 'inherit',
    });
    if (status !== 0)
      throw new CommandError('MIGRATION_FAILED', `the ${service}'s tables were not migrated`);
  }
  out.line('The database is up to date.');
}
