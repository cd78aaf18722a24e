import type { KnownSettings } from '@interlock/definitions';
import { type DynamicModule, Module } from '@nestjs/common';
import { CatalogueReader } from './catalogue-reader';
import { HydratorController } from './hydrator.controller';
import { Publishing } from './publishing';
import { Standings } from './standings';
import { CATALOGUE, type Catalogue, SETTINGS } from './tokens';

@Module({ controllers: [HydratorController], providers: [CatalogueReader, Publishing, Standings] })
export class HydratorModule {
  static with(catalogue: Catalogue, settings: KnownSettings): DynamicModule {
    return {
      module: HydratorModule,
      providers: [
        { provide: CATALOGUE, useValue: catalogue },
        { provide: SETTINGS, useValue: settings },
      ],
    };
  }
}
