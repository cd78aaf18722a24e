import {
  type Call,
  effectsOf,
  isInFlight,
  type Outcome,
  type Run,
  sentEvent,
} from '@interlock/interpreter';
import { metrics } from '@interlock/service';
import type { Context } from '@opentelemetry/api';
import type { Executors, Slot } from '../executors';
import type { Draft } from './draft';

/** A reason of our own spares building an error, with its stack, for each abort. */
const ABORTED = new Error('the call is no longer wanted');

export interface CallOwner {
  readonly runId: string;
  readonly trace: Context | undefined;
  isHeld(): boolean;
  /** A slot came free, or a call ended. */
  wake(): void;
}

/** The calls of one run on the replica that holds it, from their slot to their recorded outcome. */
export class OpenCalls {
  private readonly queueing = new Map<number, AbortController>();
  private readonly slots = new Map<number, Slot>();
  private readonly flying = new Map<number, AbortController>();
  /** A signal is dear to make, so one that never aborted serves the next call too. */
  private spare?: AbortController;
  /** Kept until a commit with them has landed, so a lost race never drops one. */
  private readonly ended = new Map<number, Outcome>();

  constructor(
    private readonly executors: Executors,
    private readonly owner: CallOwner,
  ) {}

  recordOutcomes(draft: Draft): void {
    const { at } = draft;
    const isOrphan = (call: Call): boolean =>
      isInFlight(call) && !this.flying.has(call.id) && !this.ended.has(call.id);
    if (draft.run.calls.some(isOrphan)) draft.apply({ type: 'worker_lost', at });
    for (const [call, outcome] of this.ended) {
      if (draft.isFull) return this.owner.wake();
      draft.apply({ type: 'call_ended', at, call, outcome });
    }
  }

  /** Marks as sent each call that is due and has a slot. They leave once that is committed. */
  recordSends(draft: Draft): void {
    for (const effect of effectsOf(draft.run)) {
      if (effect.kind !== 'send' || (effect.call.notBefore ?? 0) > draft.at) continue;
      const { call } = effect;
      const slot = this.slots.get(call.id) ?? this.executors.tryTake(call.request);
      if (!slot) continue;
      this.slots.set(call.id, slot);
      draft.apply(sentEvent(call, draft.at, this.executors.scriptEffect(call.request)));
    }
  }

  /** After a commit that did not land, a call's id may come to mean another request. */
  releaseUncommitted({ calls }: Run): void {
    const committed = new Set(calls.map(({ id }) => id));
    for (const id of this.slots.keys()) if (!committed.has(id)) this.release(id);
  }

  /** Brings the calls in line with a run that has been committed. */
  follow(run: Run, now: number, mayQueue: boolean): void {
    const open = new Map(run.calls.map((call) => [call.id, call]));
    for (const id of this.ended.keys()) if (open.get(id)?.status !== 'sent') this.ended.delete(id);
    for (const [id, abort] of this.flying) if (!open.has(id)) abort.abort(ABORTED);
    const due = new Set<number>();
    for (const effect of effectsOf(run)) {
      if (effect.kind === 'abort') this.flying.get(effect.call.id)?.abort(ABORTED);
      if (effect.kind !== 'send' || !mayQueue || (effect.call.notBefore ?? 0) > now) continue;
      due.add(effect.call.id);
      this.queue(effect.call);
    }
    for (const [id, abort] of this.queueing) if (!due.has(id)) abort.abort(ABORTED);
    for (const [id, slot] of this.slots) {
      const call = open.get(id);
      if (call?.status === 'sent') void this.perform(call, slot);
      else if (!due.has(id)) this.release(id);
    }
  }

  /** Aborts whatever is under way. Outcomes still arrive. */
  abort(): void {
    for (const abort of [...this.queueing.values(), ...this.flying.values()]) abort.abort(ABORTED);
    for (const id of this.slots.keys()) this.release(id);
  }

  private release(id: number): void {
    this.slots.get(id)?.release();
    this.slots.delete(id);
  }

  private queue({ id, request }: Call): void {
    if (this.slots.has(id) || this.queueing.has(id)) return;
    const abort = new AbortController();
    this.queueing.set(id, abort);
    void this.executors.take(request, abort.signal).then((slot) => {
      this.queueing.delete(id);
      const isTaken = this.slots.has(id) || this.flying.has(id) || this.ended.has(id);
      if (!slot || abort.signal.aborted || isTaken) return slot?.release();
      this.slots.set(id, slot);
      this.owner.wake();
    });
  }

  private async perform(call: Call, slot: Slot): Promise<void> {
    const abort = this.spare ?? new AbortController();
    this.spare = undefined;
    this.slots.delete(call.id);
    this.flying.set(call.id, abort);
    const { runId, trace } = this.owner;
    const began = performance.now();
    const isHeld = (): boolean => this.owner.isHeld();
    const outcome = await slot.perform(call, { runId, trace, isHeld, signal: abort.signal });
    measure(call, outcome, performance.now() - began);
    this.flying.delete(call.id);
    if (!abort.signal.aborted) this.spare = abort;
    this.ended.set(call.id, outcome);
    this.owner.wake();
  }
}

function measure({ request }: Call, outcome: Outcome, ms: number): void {
  const exited = outcome.kind === 'exited' && outcome.exitCode !== 0 ? 'exit_code' : 'ok';
  const labels = { kind: request.kind, outcome: outcome.kind === 'failed' ? outcome.how : exited };
  metrics.stepSeconds.observe(labels, ms / 1000);
  if (request.kind !== 'model' || outcome.kind !== 'completed' || !outcome.tokens) return;
  for (const direction of ['input', 'output'] as const) {
    metrics.modelTokens.inc({ provider: request.provider, direction }, outcome.tokens[direction]);
  }
}
