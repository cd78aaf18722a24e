import * as today from '@interlock/interpreter';
import { type JsonText, textOf } from '@interlock/json';
import * as plans from '@interlock/plan';
import { List } from 'immutable';
import type { Decision } from '../interpreter/decisions/decision';
import type { Run, Step } from '../interpreter/run';
import { exitsOf, isStateMachine, stateOf, tasksOf } from '../lookup';
import type { Workflow } from '../plan';
import { MARK } from '../interpreter/secrets';
import { childrenOf } from './finished-units';
import { liftCall, liftFailure, liftHalts } from './lift-calls';
import { liftDecision } from './lift-decision';
import type { Observations } from './observations';
import { liftUnit } from './privacy';

/** A key that a service refused is renewed by the next retry, as it would be today. */
function nextKey({ keys }: Observations, run: Run, key: string): today.UnitKey | undefined {
  const fate = keys.get(key);
  if (fate === 'denied') return { key, stays: true };
  const isOpen = run.calls.some((call) => call.key === key);
  return fate && !isOpen ? { key: `${key}:r1` } : undefined;
}

/** Format 1 kept only this warning of a write whose outcome an operator left unknown. */
const mayHaveWritten = ({ wrote, warnings }: Run): boolean =>
  wrote || warnings.some((warning) => warning.endsWith(' applied is still unknown'));

/** Turns the runs of one history into today's. What they share is lifted only once. */
export class RunLifter {
  private readonly known = new WeakMap<object, unknown>();
  private readonly notes: today.Note[] = [];
  private prompted?: ReadonlySet<string>;

  constructor(
    private readonly old: Workflow,
    private readonly lifted: plans.Workflow,
    private readonly isPrivate: boolean,
  ) {}

  lift(run: Run, seen: Observations): today.Run {
    const { privateOutputs, rememberedNotes, grant, decision, decisions, ...same } = run;
    const { stop, error, parked, step } = run;
    const lifting = { run, undo: seen.undo };
    const wait = (open?: Decision): today.Wait | undefined =>
      open && this.once(open, () => liftDecision(this.old, lifting, open));
    return {
      ...same,
      ...this.once(run.notes, () => this.notesOf(run.notes, rememberedNotes)),
      keyPrefix: run.id,
      stale: true,
      private: run.private || this.isPrivate,
      step: step && this.stepOf(run, step, seen),
      calls: run.calls.map((call) => this.once(call, () => liftCall(lifting, call))),
      callLog: seen.callLog,
      halts: liftHalts(lifting),
      undo: undoOf(run, seen),
      finished: seen.finished,
      stop: stop?.error ? { ...stop, error: liftFailure(lifting, stop.error) } : stop,
      error: error && liftFailure(lifting, error),
      wait: wait(decision),
      waitIds: decisions,
      deliberation: today.decisionOf({ wait: wait(run.deliberation) }),
      parked: parked && { wait: wait(parked.decision) },
      grant: grant === undefined ? undefined : seen.permission?.grant,
      mandates: seen.mandates,
      decided: new Map(),
      callResults: new Map(),
      signals: new Map(),
      names: new Map(),
      barred: [],
      deadlines: [],
      provenance: this.once(run.outputs, () => this.provenanceOf(run)),
      redactedGoal: [],
      watched: [],
      evidence: List(),
      texts: List(),
      lastingWrite: mayHaveWritten(run) || undefined,
    };
  }

  private once<T>(source: object, lift: () => T): T {
    if (!this.known.has(source)) this.known.set(source, lift());
    return this.known.get(source) as T;
  }

  /** Notes were only ever added, so those after each event are the first of one list. */
  private notesOf(
    all: readonly JsonText[],
    recalled: number,
  ): Pick<today.Run, 'memories' | 'notes'> {
    const { notes } = this;
    for (const note of all.slice(notes.length)) notes.push({ text: textOf(note) });
    return { memories: notes.slice(0, recalled), notes: notes.slice(recalled, all.length) };
  }

  private provenanceOf({ outputs, privateOutputs }: Run): today.Run['provenance'] {
    const prompted = (this.prompted ??= new Set(
      this.old.states
        .flatMap(exitsOf)
        .flatMap(tasksOf)
        .filter(({ executor }) => executor.kind === 'model' || executor.kind === 'child')
        .map(({ name }) => name),
    ));
    const provenance = new Map<string, today.Provenance>();
    for (const [name, output] of outputs) {
      const masked = prompted.has(name) && this.once(output, () => output.json.includes(MARK));
      const hidden = privateOutputs.has(name);
      if (masked || hidden) provenance.set(`outputs.${name}`, { masked, private: hidden });
    }
    return provenance;
  }

  private stepOf(run: Run, step: Step, seen: Observations): today.Step {
    const { transition: old, units, visit } = step;
    const exit = exitsOf(stateOf(this.old, run.state)).indexOf(old);
    const transition = plans.exitsOf(plans.stateOf(this.lifted, run.state))[exit];
    if (!transition) throw new Error(`the step ${old.step} is no way out of ${run.state}`);

    const { permission } = seen;
    const isItsMove = permission?.visit === visit;
    return {
      ...step,
      transition,
      now: seen.stepBeganAt,
      units: units && this.once(units, () => units.map((unit) => liftUnit(run, unit, old.work))),
      children: childrenOf(step, seen.childrenWithWrites),
      keys: keysOf(run, visit, seen),
      mandate: mandateOf(this.old, run, step, seen),
      grants: isItsMove && permission.target !== undefined ? permission.grant : undefined,
    };
  }
}

/** The gate under which a step waits if it must be approved again, unless that is its own `approval`. */
function mandateOf(
  workflow: Workflow,
  { state, stateName }: Run,
  { transition, visit }: Step,
  { permission, mandates }: Observations,
): today.Mandate | undefined {
  if (permission?.visit === visit) {
    return permission.target === undefined ? permission.mandate : undefined;
  }
  if (transition.actor !== 'deterministic' || transition.silent || !transition.work)
    return undefined;
  if (transition.approval) {
    return isStateMachine(stateOf(workflow, state)) ? undefined : mandates.get(stateName);
  }
  const followsGate = permission?.target === stateName && visit === permission.visit + 1;
  return followsGate ? permission.mandate : undefined;
}

function keysOf(run: Run, visit: number, seen: Observations): today.Step['keys'] {
  const ofUnit = new RegExp(`^[^:]+:${visit}:(\\d+)$`);
  let keys = List<today.UnitKey | undefined>();
  for (const key of seen.keys.keys()) {
    const index = ofUnit.exec(key)?.[1];
    if (index !== undefined) keys = keys.set(Number(index), nextKey(seen, run, key));
  }
  return keys;
}

function undoOf(run: Run, seen: Observations): today.Run['undo'] {
  const last = seen.undo.last();
  const next = last && nextKey(seen, run, last.key);
  return next ? seen.undo.set(-1, { ...last, key: next.key, keyStays: next.stays }) : seen.undo;
}
