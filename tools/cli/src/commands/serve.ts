import { spawnSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { programOf } from '@interlock/dev-stack';
import type { ServiceName } from '@interlock/settings';
import { Failure } from '../failure';
import { out } from '../terminal/print';

/** Runs it in this process, so that signals reach it with nothing in between. */
export async function serve(service: ServiceName): Promise<void> {
  await import(pathToFileURL(programOf(service)).href);
}

export function migrate(): void {
  for (const service of ['catalogue', 'runtime'] as const) {
    const { status } = spawnSync(process.execPath, [programOf(service)], {
      env: { ...process.env, INTERLOCK_MIGRATE_ONLY: '1' },
      stdio: 'inherit',
    });
    if (status !== 0)
      throw new Failure('MIGRATION_FAILED', `the ${service}'s tables were not migrated`);
  }
  out.line('The database is up to date.');
}
