import { type Caller, legalMoves } from '../..';
import type { Definition } from './definitions';
import type { Entries } from './entries';
import type { Journal, Played } from './journal';
import { CAST, INITIATOR, NEWCOMER } from './people';

/** Plays the people at a run's decisions. */
export class Deciders {
  constructor(
    private readonly definition: Definition,
    private readonly entries: Entries,
    private readonly journal: Journal,
  ) {}

  /** Somebody who may move does. With no word from the script, it is the first, and they go on. */
  decide(place: Played, turn): void {
    const { run } = place.drive;
    const able = CAST.filter((by) => legalMoves(run, by).length > 0);
    const by = able[(turn.who ?? 0) % able.length] ?? NEWCOMER;
    const decision = run.wait.id;
    if (turn.claim && this.journal.offer(place, { type: 'claimed', by, decision })) {
      if (turn.claim === 'leave') return this.tryAsOutsiders(place);
      if (turn.claim === 'release')
        return void this.journal.offer(place, { type: 'released', by, decision });
    }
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

  /** Gives the reason, if the move is not taken. */
  private move(place: Played, by: Caller, offer, turn): string | undefined {
    const { drive } = place;
    const before = drive.run;
    const { move } = offer;
    const isGates = ['approve', 'reject', 'send_back', 'answer'].includes(move);
    const hidden = this.definition.privateForms.has(isGates ? before.wait.step : move);
    const args = this.entries.argumentsFor(place, by, offer, turn, hidden);
    const comment = turn.entry === 'own' ? this.entries.enteredBy(place, by, hidden) : undefined;
    const next = drive.tryMove(by, move, args, { at: this.journal.now, comment });
    if (next.kind === 'refused')
      this.journal.happenings.push({ kind: 'refusal', place, by, args, message: next.message });
    if (next.kind !== 'advanced') return next.message ?? next.kind;
    this.journal.happenings.push({ kind: 'move', place, by, move, args, before, after: drive.run });
    this.journal.note(place);
    return undefined;
  }

  /** Everybody who has no move tries the first one. */
  tryAsOutsiders(place: Played): void {
    for (const by of CAST) {
      const { run } = place.drive;
      const offer = run.wait?.offers?.[0];
      if (offer && legalMoves(run, by).length === 0) this.move(place, by, offer, {});
    }
  }
}
