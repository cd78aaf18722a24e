import type { KnownSettings } from '@interlock/definitions';
import { CATALOGUE, log, SETTINGS, SettingsModule } from '@interlock/service';
import { loadSettingNames } from '@interlock/settings';
import { Module } from '@nestjs/common';
import { CatalogueReader } from './catalogue-reader';
import { HydratorController } from './hydrator.controller';
import { Publishing } from './publishing';
import { Standings } from './standings';
import * as tokens from './tokens';

function loadKnownSettings(path: string): KnownSettings {
  const settings = loadSettingNames(path);
  const { services, unresolvedServices } = settings;
  if (services.length > 1 && unresolvedServices.length > 0) {
    log.warn(
      { services: unresolvedServices },
      'a variable in these URLs is not set, so controls may miss that two services are one',
    );
  }
  return settings;
}

@Module({
  imports: [SettingsModule.forRoot(loadKnownSettings)],
  controllers: [HydratorController],
  providers: [
    CatalogueReader,
    Publishing,
    Standings,
    { provide: tokens.CATALOGUE, useExisting: CATALOGUE },
    { provide: tokens.SETTINGS, useExisting: SETTINGS },
  ],
})
export class HydratorModule {}
