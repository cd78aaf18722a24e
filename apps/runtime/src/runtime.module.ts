import { SigningKey } from '@interlock/history';
import { type DynamicModule, Module } from '@nestjs/common';
import { ActiveVersions } from './api/active-versions';
import { Histories } from './api/histories';
import { Interventions } from './api/interventions';
import { Listings } from './api/listings';
import { RuntimeController } from './api/runtime.controller';
import { Sights } from './api/sights';
import { Starts } from './api/starts';
import { Unfinished } from './api/unfinished-runs';
import { Erasures } from './audit/erasures';
import { Exports } from './audit/exports';
import { Replays } from './audit/replays';
import { Engine } from './runs/engine';

@Module({
  controllers: [RuntimeController],
  providers: [
    Starts,
    Sights,
    Listings,
    Interventions,
    Histories,
    Exports,
    Erasures,
    Replays,
    Unfinished,
  ],
})
export class RuntimeModule {
  static with(engine: Engine, versions: ActiveVersions, signingKey?: string): DynamicModule {
    return {
      module: RuntimeModule,
      providers: [
        { provide: Engine, useValue: engine },
        { provide: ActiveVersions, useValue: versions },
        { provide: SigningKey, useValue: signingKey ? new SigningKey(signingKey) : null },
      ],
    };
  }
}
