import {
  DamagedExport,
  type ExportedEvent,
  joinEvent,
  SigningKey,
  splitEvent,
  writeExport,
} from '@interlock/history';
import {
  type Caller,
  describeRequest,
  mask,
  oversees,
  reapply,
  type Run,
} from '@interlock/interpreter';
import { RawJson } from '@interlock/json';
import { log, ServiceError } from '@interlock/service';
import { redactEvent } from '@interlock/views';
import { Inject, Injectable } from '@nestjs/common';
import { isWhole, type Sight, Sights, viewOf } from '../api/sights';
import { Engine } from '../runs/engine';
import { readPages } from '../store/read-events';

export function checkOversees(caller: Caller, action: string): void {
  if (oversees(caller)) return;
  throw new ServiceError('FORBIDDEN', `${action} needs the role auditor or operator.`);
}

@Injectable()
export class Exports {
  constructor(
    @Inject(Engine) private readonly engine: Engine,
    @Inject(Sights) private readonly sights: Sights,
    @Inject(SigningKey) private readonly signingKey: SigningKey | null,
  ) {}

  get key(): SigningKey {
    if (this.signingKey) return this.signingKey;
    const why = 'Exports are signed, and the settings have no audit.signing_key.';
    throw new ServiceError('NOT_FOUND', why);
  }

  async *export(runId: string, caller: Caller): AsyncGenerator<string> {
    const sight = await this.sights.find(runId, caller);
    checkOversees(caller, 'Exporting a run');
    const { run_id, route_id, route_version, plan_digest, status } = viewOf(sight, caller);
    const { erasedAt, erasedBy } = sight.row;
    const header = {
      run_id,
      route_id,
      route_version,
      plan_digest,
      status,
      exported_at: new Date().toISOString(),
      exported_by: caller.sub,
      erased_at: erasedAt?.toISOString(),
      erased_by: erasedBy ?? undefined,
    };
    const { text } = await this.engine.plans.get(plan_digest);
    try {
      yield* writeExport(header, text, this.events(sight), this.key);
    } catch (err) {
      if (!(err instanceof DamagedExport)) throw err;
      log.error({ err, run_id }, 'an export was not signed');
      throw new ServiceError('INTERNAL', `This export was not signed: ${err.message}.`);
    }
  }

  private async *events(sight: Sight): AsyncGenerator<ExportedEvent> {
    const { id, revision, sealed } = sight.row;
    let before: Run | undefined;
    for await (const links of readPages(this.engine.db, id, 0, revision)) {
      for (const link of links) {
        if (!isWhole(sight)) {
          // With no run to say which values are redacted, none may be shown.
          yield { link, redacted: link.payload && '{}' };
          continue;
        }
        const event = joinEvent(link);
        const shown = redactEvent(sight.run, event);
        yield {
          link,
          redacted: shown === event ? undefined : (splitEvent(shown).payload ?? '{}'),
          requests: event.type === 'moved' ? requestsShown(before, sight.run) : undefined,
        };
        // Without its erased notes, a run's requests are not the ones that were approved.
        if (!sealed) before = reapply(sight.plan.plan, before, event);
      }
    }
  }
}

const requestsShown = (deciding: Run | undefined, final: Run): unknown[] | undefined =>
  deciding?.decision?.requests?.map(describeRequest).map(({ url, body, ...target }) => ({
    ...target,
    // A redacted value may stand in a URL in an escaped form, so the body speaks for it.
    url: final.secrets.size === 0 ? url : undefined,
    body: new RawJson(mask(final, body)),
  }));
