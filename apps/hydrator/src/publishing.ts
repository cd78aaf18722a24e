import { setTimeout as sleep } from 'node:timers/promises';
import type { ApplyResult, RetireResult, RouteSummary } from '@interlock/api';
import {
  judgeActivation,
  type KnownSettings,
  neededVersions,
  parentsOf,
  preparePublication,
  readDocuments,
} from '@interlock/definitions';
import { quote, readJson } from '@interlock/json';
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
  readonly change?: Partial<Omit<internal.PublishRequest, 'revision' | 'publishedBy'>>;
}

interface Applied {
  /** Its `unfinished_runs` are left for the runtime to count. */
  readonly result: ApplyResult;
  readonly tightening?: internal.Tightening;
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

  apply({ files, dryRun, retire, publisher }: internal.ApplyRequest): Promise<Applied> {
    const { settings } = this;
    const reading = readDocuments(files, settings.limits);
    return this.commit(publisher, async (snapshot) => {
      const versions = await this.reader.plans(neededVersions(reading, settings, snapshot));
      const publication = preparePublication(reading, settings, { ...snapshot, versions }, retire);
      enforce(publication, publisher);

      const { changes, behind, problems, documents, activate, retired, tightened } = publication;
      if (changes.length === 0)
        throw new ServiceError('INVALID_DEFINITION', 'The files hold no definition.');
      const capabilities = documents.filter(({ kind }) => kind === 'capability');
      const reply = {
        result: {
          dry_run: dryRun,
          changes,
          behind,
          warnings: problems,
          retired,
          unfinished_runs: [],
        },
        tightening: tightened.length > 0 ? { owners: tightened, capabilities } : undefined,
      };
      if (dryRun || documents.length === 0) return { reply };
      const routes = publication.routes.map(toStored);
      return { reply, change: { documents, routes, activate, retire: retired } };
    });
  }

  async activate({ routeId, version, publisher }: internal.ActivateRequest): Promise<RouteSummary> {
    const stored = await this.reader.version({ routeId, version });
    return this.commit(publisher, ({ documents, routes }) => {
      enforce(judgeActivation(fromStored(stored), documents, this.settings), publisher);
      const reply = {
        ...(readJson(stored.summaryJson) as RouteSummary),
        route_id: routeId,
        active_version: version,
        latest_version:
          documents.find(({ kind, id }) => kind === 'route' && id === routeId)?.version ?? version,
        plan_digest: stored.planDigest,
        retired: false,
      };
      const head = routes.find((route) => route.routeId === routeId);
      if (head?.activeVersion === version && !head.retired) return { reply };
      return { reply, change: { activate: [{ routeId, version }] } };
    });
  }

  retire({ routeId, publisher }: internal.RetireRequest): Promise<RetireResult> {
    return this.commit(publisher, ({ routes }) => {
      const head = routes.find((route) => route.routeId === routeId);
      if (!head) throw new ServiceError('NOT_FOUND', `There is no route ${quote(routeId)}.`);
      const parents = parentsOf(routeId, routes);
      const reply = { route_id: routeId, version: head.activeVersion, parents };
      return head.retired ? { reply } : { reply, change: { retire: [routeId] } };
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
        const { documents = [], activate: active, retire: retired } = change;
        log.info({ by: publisher?.sub, documents: documents.length, active, retired }, 'published');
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
