import type { Call, Caller, Run, RunEvent } from '../..';
import { Drive } from '../drive';
import { Mailbox, type StoredSignal } from './mailbox';
import type { Site } from './outline';
import { INITIATOR } from './people';
import type { Place } from './stand-ins';

export interface Played extends Place {
  readonly drive: Drive;
  /** The run after each of its events. */
  readonly runs: Run[];
}

/** The signals that were stored at that moment. */
type Kept = readonly StoredSignal[];

/** What happened, in order. A move and a call come before the event that records them. */
export type Happening = { readonly place: Played } & (
  | { kind: 'event'; seq: number; event: RunEvent; run: Run; kept: Kept }
  | { kind: 'move'; by: Caller; move: string; args?: any; before: Run; after: Run }
  | { kind: 'refusal'; by: Caller; args?: any; message: string }
  | { kind: 'call'; call: Call; site?: Site; applied: boolean; child?: string; kept: Kept }
);

/** The runs of one play, with their clock, their stored signals and all that has happened to them. */
export class Journal {
  readonly places: Played[] = [];
  readonly happenings: Happening[] = [];
  now = 1_000;
  protected readonly mailbox = new Mailbox();

  protected begin(plan, goal: string, hidden: boolean, extra = {}): Played {
    const id = `r${this.places.length}`;
    const drive = new Drive(plan, goal, {
      run: id,
      initiator: INITIATOR.sub,
      at: this.now,
      ...extra,
    });
    const place = { id, route: plan.workflow.route, goal, private: hidden, drive, runs: [] };
    this.places.push(place);
    this.note(place);
    return place;
  }

  note(place: Played): void {
    const { events, run } = place.drive;
    if (events.length === place.runs.length) return;
    place.runs.push(run);
    this.happenings.push({
      kind: 'event',
      place,
      seq: events.length,
      event: events.at(-1),
      run,
      kept: this.mailbox.kept,
    });
  }

  offer(place: Played, event): boolean {
    const { kind } = place.drive.offer({ at: this.now, ...event });
    this.note(place);
    return kind === 'advanced';
  }

  /** For an event that the run has asked for, and so must take. */
  protected apply(place: Played, event): void {
    place.drive.apply({ at: this.now, ...event });
    this.note(place);
  }
}
