import { setTimeout as sleep } from 'node:timers/promises';
import type { ApplyResult, RouteSummary } from '@interlock/api';
import {
  childVersions,
  judgeActivation,
  type KnownSettings,
  preparePublication,
  readDocuments,
} from '@interlock/definitions';
import { readJson } from '@interlock/json';
import type { internal } from '@interlock/proto';
import { log, ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { CatalogueReader, type Snapshot } from './catalogue-reader';
import { enforce } from './refusals';
import { fromStored, toStored } from './stored-route';
import { CATALOGUE, type Catalogue, SETTINGS } from './tokens';

/** Each lost round means that another replica's change went in, so some change always succeeds. */
const MOST_ROUNDS = 25;
const PUBLISH_TIMEOUT_MS = 45_000;
const TIMER_SLACK_MS = 5;

interface Proposal<Reply> {
  readonly reply: Reply;
  /** Absent when there is nothing to write. */
  readonly change?: Pick<internal.PublishRequest, 'documents' | 'routes' | 'activate'>;
}

/** Checks each change against the catalogue as it stands, and has it committed on just that state. */
@Injectable()
export class Publishing {
  private readonly inTurn = pLimit(1);

  constructor(
    @Inject(CATALOGUE) private readonly catalogue: Catalogue,
    @Inject(CatalogueReader) private readonly reader: CatalogueReader,
    @Inject(SETTINGS) private readonly settings: KnownSettings,
  ) {}

  apply({ files, dryRun, publisher }: internal.ApplyRequest): Promise<ApplyResult> {
    const reading = readDocuments(files, this.settings.limits);
    return this.commit(publisher, async (snapshot) => {
      const children = await Promise.all(
        childVersions(reading, snapshot).map((child) => this.reader.version(child)),
      );
      const publication = preparePublication(reading, this.settings, {
        ...snapshot,
        versions: children.map(fromStored),
      });
      enforce(publication, publisher);

      const { changes, behind, problems, documents } = publication;
      if (changes.length === 0)
        throw new ServiceError('INVALID_DEFINITION', 'The files hold no definition.');
      const reply = { dry_run: dryRun, changes, behind, warnings: problems };
      if (dryRun || documents.length === 0) return { reply };
      const routes = publication.routes.map(toStored);
      const activate = routes.map(({ routeId, version, planDigest }) => ({
        routeId,
        version,
        planDigest,
      }));
      return { reply, change: { documents, routes, activate } };
    });
  }

  async activate({ routeId, version, publisher }: internal.ActivateRequest): Promise<RouteSummary> {
    const stored = await this.reader.version({ routeId, version });
    const { planDigest } = stored;
    return this.commit(publisher, ({ documents, routes }) => {
      enforce(judgeActivation(fromStored(stored), documents), publisher);
      const reply = {
        ...(readJson(stored.summaryJson) as RouteSummary),
        route_id: routeId,
        active_version: version,
        latest_version:
          documents.find(({ kind, id }) => kind === 'route' && id === routeId)?.version ?? version,
        plan_digest: planDigest,
      };
      if (routes.some((head) => head.routeId === routeId && head.activeVersion === version))
        return { reply };
      return {
        reply,
        change: { documents: [], routes: [], activate: [{ routeId, version, planDigest }] },
      };
    });
  }

  /**
   * Returns once no runtime can still be using an earlier answer about active versions. It waits
   * even when there was nothing to write, as the same change may have been committed a moment ago.
   */
  private async commit<Reply>(
    publisher: internal.Publisher | undefined,
    propose: (snapshot: Snapshot) => Proposal<Reply> | Promise<Proposal<Reply>>,
  ): Promise<Reply> {
    const done = await this.inTurn(async () => {
      for (let round = 0; round < MOST_ROUNDS; round += 1) {
        const snapshot = await this.reader.snapshot();
        const { reply, change } = await propose(snapshot);
        if (!change) return { reply, snapshot };
        const request = { ...change, revision: snapshot.revision, publishedBy: publisher?.sub };
        const { published } = await this.catalogue.publish(request, {
          timeoutMs: PUBLISH_TIMEOUT_MS,
        });
        if (!published) continue;
        log.info(
          { by: publisher?.sub, documents: change.documents.length, active: change.activate },
          'published',
        );
        return { reply, snapshot };
      }
      throw new ServiceError(
        'OVERLOADED',
        'Other changes kept reaching the catalogue first; try again.',
      );
    });
    await sleep(done.snapshot.activeValidMs + TIMER_SLACK_MS);
    return done.reply;
  }
}
