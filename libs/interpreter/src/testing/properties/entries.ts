import { argumentsSchemaOf, type Caller } from '../..';
import type { Drive } from '../drive';
import { type Definition, siteOf } from './definitions';
import { MASK } from './markers';
import { INITIATOR } from './people';
import type { Place, StandIns } from './stand-ins';

/** What people enter in forms and comments, and what senders put in signals. */
export class Entries {
  constructor(
    private readonly definition: Definition,
    private readonly standIns: StandIns,
  ) {}

  argumentsFor(
    place: Place & { drive: Drive },
    by: Caller,
    offer,
    { entry, items }: any,
    hidden: boolean,
  ) {
    const { plan, run } = place.drive;
    const decision = run.wait;
    if (!argumentsSchemaOf(plan.workflow, run, decision, offer)) return undefined;
    if (offer.move === 'confirm_done' && decision.subject) {
      const site = siteOf(this.definition, decision.subject.call);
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
  enteredBy(place: Place, { sub }: Caller, hidden?: boolean): string {
    const isInitiator = sub === INITIATOR.sub;
    const where = isInitiator ? { ...place, private: false } : place;
    return this.standIns.fresh(where, hidden && !isInitiator, `by-${sub}`);
  }

  signalData(place: Place, hidden: boolean): string {
    const pin = this.definition.redacting.includes(place.route)
      ? this.standIns.secret()
      : undefined;
    return JSON.stringify({ value: this.standIns.fresh(place, hidden), pin });
  }
}
