import { Judge, type KnownSettings, readStoredDocument } from '@interlock/definitions';
import type { internal } from '@interlock/proto';
import { Inject, Injectable } from '@nestjs/common';
import { CatalogueReader } from './catalogue-reader';
import { SETTINGS } from './tokens';

/** Judges published versions by today's controls, for sessions, resumes and agents' starts. */
@Injectable()
export class Standings {
  constructor(
    @Inject(CatalogueReader) private readonly reader: CatalogueReader,
    @Inject(SETTINGS) private readonly settings: KnownSettings,
  ) {}

  async judge({
    versions,
    tightening,
  }: internal.JudgeVersionsRequest): Promise<internal.Standing[]> {
    const [{ documents }, plans] = await Promise.all([
      this.reader.snapshot(),
      this.reader.plans(versions),
    ]);
    const applied = (tightening?.capabilities ?? []).map(({ id, text }) =>
      readStoredDocument({ path: id, text }),
    );
    const judge = new Judge([...documents, ...applied], this.settings);
    return plans.map((version) => {
      const owners = new Set(judge.breaches(version).map(({ owner }) => owner));
      return {
        lacks: [...owners].filter((owner) => !tightening || tightening.owners.includes(owner)),
        trustedGoal: judge.trustedGoal(version),
      };
    });
  }
}
