// Plays everything around a run and its children: the runtime, the services and the people.
import { childPlan } from '@interlock/plan';
import {
  argumentsSchemaOf,
  type Call,
  type Caller,
  childEnded,
  effectsOf,
  hasEnded,
  inheritance,
  legalMoves,
  type Run,
  type RunEvent,
  timeoutOf,
  wakeAt,
} from '../..';
import { Drive } from '../drive';
import type { Definition } from './definitions';
import { isPrivate, markersIn, MASK } from './markers';
import type { Site } from './outline';
import { CAST, INITIATOR, NEWCOMER, OPERATOR } from './people';
import { applies, type Place, StandIns } from './stand-ins';

export interface Played extends Place {
  readonly drive: Drive;
  /** The run after each of its events. */
  readonly runs: Run[];
}

/** What happened, in order. A move and a call come before the event that records them. */
export type Happening = { readonly place: Played } & (
  | { kind: 'event'; seq: number; event: RunEvent; run: Run }
  | { kind: 'move'; by: Caller; move: string; args?: any; before: Run; after: Run }
  | { kind: 'refusal'; by: Caller; args?: any; message: string }
  | { kind: 'call'; call: Call; site?: Site; applied: boolean; child?: string }
);

const MOST_TURNS = 70;
const HOUR = 3_600_000;

export class World {
  readonly places: Played[] = [];
  readonly happenings: Happening[] = [];
  /** Some run that had not ended had nothing to wait for. */
  isStuck = false;
  private now = 1_000;
  private readonly outcomes = new Map<string, object>();
  private readonly standIns: StandIns;
  private readonly script;

  constructor(
    readonly definition: Definition,
    script,
  ) {
    const { plan, goal } = definition;
    this.script = { fates: [], turns: [], order: [], intrusions: [], ...structuredClone(script) };
    this.standIns = new StandIns(script.repeatsMasks);
    const root = this.begin(plan, JSON.stringify(goal), false);
    let { resumes = 0 } = script;
    for (let turn = 0; turn < MOST_TURNS && !this.isStuck; turn += 1) {
      for (const [when, what] of this.script.intrusions) if (when === turn) this.intrude(what);
      const options = this.places.flatMap((place) => this.awaited(place));
      if (options.length > 0) options[(this.script.order.shift() ?? 0) % options.length]();
      else if (!this.places.every(({ drive }) => hasEnded(drive.run))) this.isStuck = true;
      else if ((resumes -= 1) >= 0) this.offer(root, { type: 'resumed', by: OPERATOR });
      else break;
    }
  }

  private begin(plan, goal: string, hidden: boolean, extra = {}): Played {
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

  private note(place: Played): void {
    const { events, run } = place.drive;
    if (events.length === place.runs.length) return;
    place.runs.push(run);
    this.happenings.push({ kind: 'event', place, seq: events.length, event: events.at(-1), run });
  }

  private offer(place: Played, event): void {
    place.drive.offer({ at: this.now, ...event });
    this.note(place);
  }

  /** For an event that the run has asked for, and so must take. */
  private apply(place: Played, event): void {
    place.drive.apply({ at: this.now, ...event });
    this.note(place);
  }

  /** A model's decision and the added `respond` have none. */
  private siteOf({ request, step, purpose }: Call): Site | undefined {
    if (purpose === 'decide') return undefined;
    return this.definition.sites.get('tool' in request ? request.tool : step);
  }

  private childOf({ child }: Call): Played | undefined {
    return this.places.find(({ id }) => id === child);
  }

  private awaited(place: Played): (() => void)[] {
    const { run } = place.drive;
    if (hasEnded(run)) return [];
    if (this.now >= (wakeAt(run) ?? Infinity))
      return [() => this.apply(place, { type: 'timer_fired' })];
    const effects = effectsOf(run).flatMap((effect) => {
      if (effect.kind === 'send') return () => this.send(place, effect.call);
      if (effect.kind === 'start_child') return () => this.startChild(place, effect.call);
      if (effect.kind !== 'await_child' && effect.kind !== 'cancel_child') return [];
      const child = this.childOf(effect.call);
      const its = child.drive.run;
      if (effect.kind === 'cancel_child')
        return hasEnded(its) || its.stop
          ? []
          : () => this.apply(child, { type: 'cancel_requested' });
      return hasEnded(its)
        ? () => this.apply(place, childEnded(its, effect.call.id, this.now))
        : [];
    });
    const replies = run.calls.flatMap(({ id, status }) => {
      const outcome = status === 'sent' && this.outcomes.get(`${place.id} ${id}`);
      return outcome ? () => this.apply(place, { type: 'call_ended', call: id, outcome }) : [];
    });
    const canMove = run.wait && [...CAST, NEWCOMER].some((by) => legalMoves(run, by).length);
    return [...effects, ...replies, ...(canMove ? [() => this.decide(place)] : [])];
  }

  private send(place: Played, call: Call): void {
    const { drive } = place;
    const due = wakeAt(drive.run) ?? Infinity;
    drive.now = this.now = Math.max(this.now, call.notBefore ?? 0);
    if (this.now >= due) return;
    drive.send(call, 'write');
    if (drive.events.at(-1).type === 'call_sent') {
      const site = this.siteOf(call);
      const fate = this.script.fates.shift() ?? 'ok';
      this.outcomes.set(`${place.id} ${call.id}`, this.standIns.answer(place, site, call, fate));
      this.happenings.push({ kind: 'call', place, call, site, applied: applies(fate) });
    }
    this.note(place);
  }

  private startChild(place: Played, call): void {
    const { plan, run } = place.drive;
    const { route, body } = call.request;
    const site = this.siteOf(call);
    const child = call.child ?? `r${this.places.length}`;
    this.happenings.push({ kind: 'call', place, call, site, applied: true, child });
    if (call.child) this.offer(this.childOf(call), { type: 'resumed' });
    else {
      const hidden = site.private ?? markersIn(body).some(isPrivate);
      const inherited = { parent: run.id, budget: call.budget, ...inheritance(plan, run, call) };
      this.begin(childPlan(plan, route), body, hidden, inherited);
    }
    this.apply(place, { type: 'child_started', call: call.id, child });
  }

  /** Somebody who may move does. With no word from the script, it is the first, and they go on. */
  private decide(place: Played): void {
    const { run } = place.drive;
    const turn = this.script.turns.shift() ?? {};
    const timeout = timeoutOf(run.wait);
    if (turn.isTooLate && timeout) return void (this.now = timeout.at);
    const able = CAST.filter((by) => legalMoves(run, by).length > 0);
    const by = able[(turn.who ?? 0) % able.length] ?? NEWCOMER;
    const refusal = this.choose(place, by, turn);
    // Only a proposal shows whether its request is private, so the initiator learns that by trying.
    if (by === INITIATOR && refusal?.endsWith('private from you'))
      this.choose(place, able[1] ?? NEWCOMER, turn);
    else if (refusal && !['empty', 'mask', 'unfit'].includes(turn.entry))
      throw new Error(`a move was offered, and then refused: ${refusal}`);
  }

  private choose(place: Played, by: Caller, turn): string | undefined {
    const offers = legalMoves(place.drive.run, by).toSorted(
      (a, b) => Number(b.move === 'retry') - Number(a.move === 'retry'),
    );
    const offer = offers[(turn.move ?? 0) % offers.length];
    return offer && this.move(place, by, offer, by === NEWCOMER ? {} : turn);
  }

  private entries(place: Played, by: Caller, offer, { entry, items }: any, hidden: boolean) {
    const { plan, run } = place.drive;
    const decision = run.wait;
    if (!argumentsSchemaOf(plan.workflow, run, decision, offer)) return undefined;
    if (offer.move === 'confirm_done' && decision.subject) {
      const site = this.siteOf(decision.subject.call);
      return { output: this.standIns.reply(place, site, this.enteredBy(place, by, site.private)) };
    }
    const proposed = decision.proposal?.move === offer.move && decision.proposal.arguments;
    if (proposed && entry === undefined) return undefined;
    if (proposed && entry === 'copied') return JSON.parse(proposed);
    if (entry === 'empty') return {};
    const redacts = this.definition.redacting.includes(place.route);
    const canCopyMask = entry === 'mask' && this.definition.redacting.includes('main');
    const amount = canCopyMask ? MASK : this.enteredBy(place, by, hidden);
    const pin = redacts ? this.standIns.secret() : undefined;
    return { amount: entry === 'unfit' ? [amount] : amount, pin, items };
  }

  /** The initiator knows what they entered, so that is never private from them. */
  private enteredBy(place: Played, { sub }: Caller, hidden?: boolean): string {
    const isInitiator = sub === INITIATOR.sub;
    const where = isInitiator ? { ...place, private: false } : place;
    return this.standIns.fresh(where, hidden && !isInitiator, `by-${sub}`);
  }

  /** Gives the reason, if the move is not taken. */
  private move(place: Played, by: Caller, offer, turn): string | undefined {
    const { drive } = place;
    const before = drive.run;
    const { move } = offer;
    const isGates = ['approve', 'reject'].includes(move);
    const hidden = this.definition.privateForms.has(isGates ? before.wait.step : move);
    const args = this.entries(place, by, offer, turn, hidden);
    const comment = turn.entry === 'own' ? this.enteredBy(place, by, hidden) : undefined;
    const next = drive.tryMove(by, move, args, { at: this.now, comment });
    if (next.kind === 'refused')
      this.happenings.push({ kind: 'refusal', place, by, args, message: next.message });
    if (next.kind !== 'advanced') return next.message ?? next.kind;
    this.happenings.push({ kind: 'move', place, by, move, args, before, after: drive.run });
    this.note(place);
    return undefined;
  }

  /** What may come at any time, wanted or not. */
  private intrude(what: string): void {
    const [root] = this.places;
    const failure = { code: 'RUN_PARKED', message: '' };
    if (what === 'hour') this.now += HOUR;
    else if (what === 'cancel') this.offer(root, { type: 'cancel_requested', by: OPERATOR });
    else if (what === 'park') this.offer(root, { type: 'parked', failure });
    for (const place of this.places) {
      if (what === 'crash') this.offer(place, { type: 'worker_lost' });
      if (what === 'late') this.offerAgain(place);
      if (what !== 'outsiders') continue;
      for (const by of CAST) {
        const { run } = place.drive;
        const offer = run.wait?.offers?.[0];
        if (offer && legalMoves(run, by).length === 0) this.move(place, by, offer, {});
      }
    }
  }

  /** Every reply and move so far arrives a second time. */
  private offerAgain(place: Played): void {
    const again = place.drive.events.filter(({ type }) => ['call_ended', 'moved'].includes(type));
    for (const event of again) {
      if (place.drive.offer({ ...event, at: this.now }).kind === 'advanced')
        throw new Error(`a repeated ${event.type} was taken again`);
    }
  }
}
