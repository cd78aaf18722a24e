import type { Plan } from '@interlock/plan';
import { advance, type Advance, start } from '../advance';
import type { Change } from '../changes/apply-changes';
import { textOfEvent } from '../changes/data-changes';
import { combined } from '../data/provenance';
import { redactedGoalPaths } from '../requests/tool-request';
import { type Draft, draftOf } from '../draft';
import type { EventOf, RunEvent } from '../events/event';
import type { Run } from '../run';

/** The run as it would be on the new version, with the changes that make it from the old run. */
export class CandidateRun {
  readonly changes: Change[] = [];
  /** Undefined until it has started. */
  #run?: Run;
  readonly #textPlaces: Map<string, number>;

  constructor(
    readonly plan: Plan,
    private readonly past: { readonly plan: Plan; readonly run: Run },
  ) {
    this.#textPlaces = new Map(past.run.texts.map((text, place) => [text, place] as const));
  }

  get run(): Run {
    if (!this.#run) throw new Error('a history begins with its start');
    return this.#run;
  }

  /** `secrets` are those that the old version found in the goal. */
  start(recorded: EventOf<'started'>, secrets: readonly string[]): Advance {
    const { workflow } = this.plan;
    const redactedGoal = [...redactedGoalPaths(this.past)];
    const remembers = (workflow.session ?? workflow.longTerm) && this.past.run.memories.length > 0;
    const memories = remembers ? 1 : 0;
    const started = start(this.plan, { ...recorded, redactedGoal, memories, secrets });
    this.changes.push(['restarted', { redactedGoal, memories }]);
    if (secrets.length > 0) this.changes.push(['secrets', secrets]);
    this.#keep(started);
    if (!remembers || started.kind !== 'advanced') return started;
    const notes = this.past.run.memories.map(({ text }) => text);
    const { suppliers } = combined(this.past.run.memories);
    return this.apply({ type: 'remembered', at: recorded.at, from: '', notes, suppliers });
  }

  apply(event: RunEvent): Advance {
    return this.#keep(advance(this.plan, this.run, event));
  }

  /** Changes the run directly, and lets nothing follow from it. */
  edit(change: (draft: Draft) => void, at = this.run.updatedAt): void {
    const draft = draftOf(this.plan, this.run, { type: 'rebuilt', at });
    change(draft);
    if (draft.changes.length > 0) this.#keep({ ...draft, kind: 'advanced', effects: [] });
  }

  #keep(next: Advance): Advance {
    if (next.kind !== 'advanced') return next;
    const { run, event, changes } = next;
    this.#run = run;
    this.changes.push(['replayed', event.at]);
    for (const change of changes) this.changes.push(this.#withoutEvent(change, event));
    return next;
  }

  /** The upgrade's changes are read without the events that they came from. */
  #withoutEvent(change: Change, event: RunEvent): Change {
    const [name, data] = change;
    if (name === 'remembered') return ['memories_kept', null];
    const text =
      name === 'text' ? data : name === 'text_of' && data === 'event' && textOfEvent(event);
    if (typeof text !== 'string') return change;
    const place = this.#textPlaces.get(text);
    return place === undefined ? ['text', text] : ['text_kept', place];
  }
}
