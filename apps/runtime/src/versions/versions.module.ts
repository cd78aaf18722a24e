import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { ActiveVersions } from './active-versions';
import { ChildRules } from './child-rules';
import { ComplianceChecks } from './compliance-checks';

/** Asks the catalogue and the hydrator about published versions. */
@Module({
  imports: [StoreModule],
  providers: [ActiveVersions, ChildRules, ComplianceChecks],
  exports: [ActiveVersions, ChildRules, ComplianceChecks],
})
export class VersionsModule {}
