import type { EventPage, EventView, TimelineEntry, TimelinePage } from '@interlock/api';
import { isErased, joinEvent, type Link } from '@interlock/history';
import { type Caller, hasEnded } from '@interlock/interpreter';
import { writeJson } from '@interlock/json';
import type { internal } from '@interlock/proto';
import { invalidRequest, ServiceError, type Sparse } from '@interlock/service';
import { viewEvent, viewTimeline } from '@interlock/views';
import { Inject, Injectable } from '@nestjs/common';
import { Engine } from '../runs/engine';
import { readMoments } from '../runs/moments';
import { readPage, readPages } from '../store/read-events';
import { callerOf, pageSizeOf } from './request-fields';
import { isWhole, type Sight, Sights } from './sights';

const LONG_WAIT_MS = 3_600_000;

function eventView(sight: Sight, caller: Caller, link: Link): EventView {
  const { seq, hash } = link;
  const event = joinEvent(link);
  const erased = isErased(link) || undefined;
  if (isWhole(sight)) return { ...viewEvent(sight.run, caller, seq, event), hash, erased };
  return {
    seq,
    at: new Date(event.at).toISOString(),
    type: event.type,
    by: 'by' in event ? event.by?.sub : event.type === 'started' ? event.initiator : undefined,
    ...(event.type === 'moved' && { decision_id: event.decision, move: event.move }),
    hash,
    erased,
  };
}

function pageOf(request: internal.HistoryRequest): { after: number; limit: number } {
  const { after, pageToken, pageSize } = request;
  if (!/^\d{0,9}$/.test(pageToken)) throw invalidRequest('page_token is not one that a page gave.');
  return {
    after: pageToken ? Number(pageToken) : Math.max(after, 0),
    limit: pageSizeOf(pageSize, 100, 1000),
  };
}

/** A run's events as pages, as a timeline and as a stream. */
@Injectable()
export class Histories {
  constructor(
    @Inject(Engine) private readonly engine: Engine,
    @Inject(Sights) private readonly sights: Sights,
  ) {}

  async events(request: internal.HistoryRequest): Promise<EventPage> {
    const caller = callerOf(request);
    return this.page(await this.sights.find(request.runId, caller), caller, request);
  }

  async timeline(request: internal.HistoryRequest, whole = false): Promise<TimelinePage> {
    const caller = callerOf(request);
    const sight = await this.sights.find(request.runId, caller);
    if (isWhole(sight)) {
      const moments = await readMoments(this.engine.db, sight.row, sight.plan, sight.run.private);
      return viewTimeline(sight.plan.plan, moments, caller, { ...pageOf(request), whole });
    }
    const { events, next_page_token } = await this.page(sight, caller, request);
    return { path: [], entries: events, next_page_token };
  }

  async wholeEntry(request: internal.HistoryRequest): Promise<TimelineEntry> {
    const [entry] = (await this.timeline({ ...request, pageSize: 1 }, true)).entries;
    if (!entry) throw new ServiceError('NOT_FOUND', 'This run has no such event.');
    return entry;
  }

  async *watch(
    request: internal.WatchRunRequest,
    signal: AbortSignal,
  ): AsyncGenerator<Sparse<internal.RunUpdate>> {
    const { db, lookout } = this.engine;
    const caller = callerOf(request);
    let sight = await this.sights.find(request.runId, caller);
    let after = Math.max(request.after, 0);
    while (!signal.aborted) {
      const { id, revision } = sight.row;
      for await (const links of readPages(db, id, after, revision)) {
        for (const link of links) {
          yield { seq: link.seq, eventJson: writeJson(eventView(sight, caller, link)) };
        }
      }
      after = Math.max(after, revision);
      yield { seq: revision, runJson: writeJson(await this.sights.view(sight, caller)) };
      if (!isWhole(sight) || hasEnded(sight.run)) return;
      const patience = { ms: LONG_WAIT_MS, signal };
      sight = await lookout.until(sight, ({ row }) => row.revision > revision, patience);
      if (!lookout.isOpen) throw new ServiceError('UNAVAILABLE', 'This replica is shutting down.');
    }
  }

  private async page(
    sight: Sight,
    caller: Caller,
    request: internal.HistoryRequest,
  ): Promise<EventPage> {
    const { after, limit } = pageOf(request);
    const { id, revision } = sight.row;
    const links = await readPage(this.engine.db, id, after, Math.min(revision, after + limit));
    const last = after + links.length;
    return {
      events: links.map((link) => eventView(sight, caller, link)),
      next_page_token: last < revision ? String(last) : undefined,
    };
  }
}
