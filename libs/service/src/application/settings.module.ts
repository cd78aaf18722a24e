import type { Environment } from '@interlock/settings';
import { type DynamicModule, Module } from '@nestjs/common';
import { ENVIRONMENT, SETTINGS } from './tokens';

/** Provides `SETTINGS` to every module. */
@Module({})
export class SettingsModule {
  /** `load` reads the sections of interlock.yaml that the service needs. */
  static forRoot(load: (path: string) => object): DynamicModule {
    const useFactory = ({ config }: Environment): object => load(config);
    return {
      module: SettingsModule,
      global: true,
      providers: [{ provide: SETTINGS, inject: [ENVIRONMENT], useFactory }],
      exports: [SETTINGS],
    };
  }
}
