import { ComplianceChecker, type KnownSettings, readStoredDocument } from '@interlock/definitions';
import type { Namespace, RouteVersionRef } from '@interlock/namespaces';
import type { internal } from '@interlock/proto';
import { SETTINGS } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { CatalogueReader } from '../catalogue/catalogue-reader';

/** Checks published versions against the current controls, for sessions, resumes and agents' starts. */
@Injectable()
export class ComplianceService {
  constructor(
    @Inject(CatalogueReader) private readonly reader: CatalogueReader,
    @Inject(SETTINGS) private readonly settings: KnownSettings,
  ) {}

  /** Each version is checked against its own namespace's controls, or only against `stricter`. */
  async check(
    refs: readonly RouteVersionRef[],
    stricter?: internal.StricterControls,
  ): Promise<internal.Compliance[]> {
    const byNamespace = new Map<Namespace, internal.Compliance[]>();
    for (const namespace of new Set(refs.map((ref) => ref.namespace))) {
      const own = refs.filter((ref) => ref.namespace === namespace);
      byNamespace.set(namespace, await this.checkIn(namespace, own, stricter));
    }
    // Each list is in the order of `refs`, so the next result of a namespace is the right one.
    return refs.flatMap(({ namespace }) => byNamespace.get(namespace)?.shift() ?? []);
  }

  private async checkIn(
    namespace: Namespace,
    refs: readonly RouteVersionRef[],
    stricter: internal.StricterControls | undefined,
  ): Promise<internal.Compliance[]> {
    const [{ documents }, versions] = await Promise.all([
      this.reader.state(namespace),
      this.reader.parsedVersions(refs),
    ]);
    const { owners = [], capabilities = [] } = stricter?.namespace === namespace ? stricter : {};
    const applied = capabilities.map(({ id, text }) => readStoredDocument({ path: id, text }));
    const checker = new ComplianceChecker([...documents, ...applied], this.settings);
    return versions.map((version) => {
      const unmet = new Set(checker.unmetControls(version).map(({ owner }) => owner));
      return {
        unmetControls: [...unmet].filter((owner) => !stricter || owners.includes(owner)),
        trustedGoalFields: checker.trustedGoalFields(version),
      };
    });
  }
}
