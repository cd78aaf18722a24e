import type { State } from '@interlock/plan';
import { didYouMean, quoted } from '@interlock/text';
import type { Place, Problems } from '../problems';

export const END = 'end';
export const REJECT = 'reject';

const ending = (id: string, name: string, status: 'completed' | 'rejected'): State => ({
  id,
  name,
  transitions: [],
  onFailure: { kind: 'fail' },
  ending: { status },
});

/** Resolves written targets, and makes the endings that `end` and `reject` stand for. */
export class Targets {
  private readonly added = new Map<string, State>();
  /** False after an unknown target, when checks of the graph would only repeat that error. */
  sound = true;

  constructor(
    private readonly names: ReadonlySet<string>,
    private readonly noun: 'stage' | 'state',
    private readonly problems: Problems,
  ) {}

  get endings(): State[] {
    return [...this.added.values()];
  }

  /** Each step has its own rejected ending, so that a run can say which one declined. */
  resolve(written: string, place: Place, from: string): string {
    if (this.names.has(written)) return written;
    if (written === REJECT) return this.add(ending(`${from}:${REJECT}`, from, 'rejected'));
    if (written !== END) {
      this.sound = false;
      const hint = didYouMean(written, [...this.names, END, REJECT]);
      const message = `${quoted(from)} goes to ${quoted(written)}, which is no ${this.noun}${hint}`;
      this.problems.error(place, `UNKNOWN_${this.noun.toUpperCase()}`, message);
    }
    return this.add(ending(END, END, 'completed'));
  }

  private add(state: State): string {
    if (!this.added.has(state.id)) this.added.set(state.id, state);
    return state.id;
  }
}
