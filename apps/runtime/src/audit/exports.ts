import {
  DamagedExport,
  type ExportedEvent,
  hadChanges,
  joinEvent,
  SigningKey,
  splitEvent,
  writeExport,
} from '@interlock/history';
import {
  type Caller,
  describeRequest,
  mask,
  type Moment,
  oversees,
  type Run,
  type Unit,
  type TrailEntry,
} from '@interlock/interpreter';
import { RawJson } from '@interlock/json';
import { log, ServiceError } from '@interlock/service';
import { redactEvent } from '@interlock/views';
import { Inject, Injectable } from '@nestjs/common';
import { isWhole, Sights, viewOf } from '../api/sights';
import { Engine } from '../runs/engine';
import { momentReader } from '../runs/moments';
import type { Snapshot } from '../runs/snapshot';
import { readPage, readPages } from '../store/read-events';
import type { RunRow } from '../store/run-row';

/** A failure's message may quote a value that is redacted. */
const exportedStep = ({ failure, ...step }: TrailEntry): object => ({
  ...step,
  error: failure?.code,
});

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
    const { erasedAt, erasedBy, revision } = sight.row;
    const [last] = await readPage(this.engine.db, run_id, revision - 1, revision);
    const isRecorded = last !== undefined && hadChanges(last);
    const header = {
      format: isRecorded ? (2 as const) : (1 as const),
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
    const { text: planText } = await this.engine.plans.get(plan_digest);
    const events = isWhole(sight) ? this.events(sight) : this.remainingEvents(sight.row);
    const path =
      isRecorded && isWhole(sight) ? Array.from(sight.run.trail, exportedStep) : undefined;
    try {
      yield* writeExport({ header, planText, events, path }, this.key);
    } catch (err) {
      if (!(err instanceof DamagedExport)) throw err;
      log.error({ err, run_id }, 'an export was not signed');
      throw new ServiceError('INTERNAL', `This export was not signed: ${err.message}.`);
    }
  }

  private async *events({ row, plan, run }: Snapshot): AsyncGenerator<ExportedEvent> {
    const momentOf = momentReader(row, plan);
    for await (const links of readPages(this.engine.db, row.id, 0, row.revision)) {
      for (const link of links) {
        const event = joinEvent(link);
        const shown = redactEvent(run, event);
        yield {
          link,
          redacted: shown === event ? undefined : (splitEvent(shown).payload ?? '{}'),
          showsChanges: run.secrets.size === 0,
          // Without its erased notes, a run's requests are not the ones that were approved or sent.
          ...(!row.sealed && requestsAt(momentOf(link), hadChanges(link), run)),
        };
      }
    }
  }

  /** With no run to say which values are redacted, none may be shown. */
  private async *remainingEvents({ id, revision }: RunRow): AsyncGenerator<ExportedEvent> {
    for await (const links of readPages(this.engine.db, id, 0, revision)) {
      for (const link of links) yield { link, redacted: link.payload && '{}' };
    }
  }
}

/** What a move was shown, or what a call sent if its event recorded that. */
function requestsAt(
  moment: Moment,
  isRecorded: boolean,
  final: Run,
): Pick<ExportedEvent, 'requests' | 'sent'> {
  const { event } = moment;
  if (event.type === 'moved') {
    return { requests: moment.before?.decision?.requests?.map((unit) => masked(unit, final)) };
  }
  if (!isRecorded || (event.type !== 'call_sent' && event.type !== 'child_started')) return {};
  const call = moment.before?.calls.find(({ id }) => id === event.call);
  if (!call) return {};
  const { step: name, request, key } = call;
  const hasKey = request.kind !== 'model';
  return {
    sent: { ...masked({ name, request }, final), idempotency_key: hasKey ? key : undefined },
  };
}

function masked(unit: Unit, final: Run): object {
  const { url, body, ...target } = describeRequest(unit);
  return {
    ...target,
    // A redacted value may stand in a URL in an escaped form, so the body speaks for it.
    url: final.secrets.size === 0 ? url : undefined,
    body: new RawJson(mask(final, body)),
  };
}
