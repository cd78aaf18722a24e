import { milliseconds } from '@interlock/definitions';
import {
  type Advance,
  advance,
  type Call,
  type TakenExit,
  effectsOf,
  type Run,
  type RunEvent,
  sentEvent,
  sourceName,
  start,
  wakeAt,
} from '@interlock/interpreter';
import { type JsonText, NULL } from '@interlock/json';
import { claimsToStart, type Plan } from '@interlock/plan';
import { CannedReplies, outcomeOf } from './canned-replies';
import { ScenarioError } from './problem';
import type { Move, Reply, Scenario } from './scenario';

const NO_USAGE = { steps: 0, modelCalls: 0, inputTokens: 0, outputTokens: 0 };

/** Drives one scenario's run as a runtime would, with canned replies and a clock of its own. */
export class Playback {
  run: Run;
  readonly replies: CannedReplies;
  readonly events: RunEvent[];
  readonly calls: Call[] = [];
  readonly edges: TakenExit[] = [];
  #now: number;

  constructor(
    private readonly plan: Plan,
    private readonly scenario: Scenario,
    goal: JsonText,
  ) {
    const { caller: initiator, memory } = scenario;
    const at = (this.#now = scenario.now === undefined ? 0 : Date.parse(scenario.now));
    const memories = memory.length > 0 ? 1 : 0;
    const event = { type: 'started', at, run: 'run-1', initiator, goal, memories } as const;
    const started = start(plan, event);
    if (started.kind === 'refused') {
      throw new ScenarioError(started.code, started.message, ['goal']);
    }
    this.run = started.run;
    this.events = [event];
    this.edges.push(...started.edges);
    this.replies = new CannedReplies(scenario.replies);
    if (memories > 0) this.#apply({ type: 'remembered', at, from: 'run-0', notes: memory });
  }

  play(): void {
    this.#runUntilRest();
    this.scenario.moves.forEach((move, index) => {
      if (move.wait) this.#wait(milliseconds(move.wait));
      else this.#make(move, index);
      this.#runUntilRest();
    });
  }

  #apply(event: RunEvent): Advance {
    const next = advance(this.plan, this.run, event);
    if (next.kind === 'advanced') {
      this.run = next.run;
      this.events.push(next.event);
      this.edges.push(...next.edges);
    }
    return next;
  }

  /** Moves the clock to `time`, unless a timer is due first. Returns whether it got there. */
  #reach(time: number): boolean {
    const due = wakeAt(this.run) ?? Infinity;
    this.#now = Math.max(this.#now, Math.min(due, time));
    if (due > this.#now) return true;
    this.#apply({ type: 'timer_fired', at: this.#now });
    return false;
  }

  #wait(duration: number): void {
    const until = this.#now + duration;
    while (!this.#reach(until)) this.#runUntilRest();
  }

  #runUntilRest(): void {
    for (;;) {
      const [effect] = effectsOf(this.run)
        .flatMap((each) => (each.kind === 'wake' || each.kind === 'await_child' ? [] : [each]))
        .sort((a, b) => (a.call.notBefore ?? 0) - (b.call.notBefore ?? 0));
      if (!effect) return;
      if (!this.#reach(effect.call.notBefore ?? 0)) continue;
      if (effect.kind === 'cancel_child') this.#endChild(effect.call, { child: 'cancelled' });
      else this.#perform(effect.call);
    }
  }

  #isWithheld(call: Call): boolean {
    const next = advance(this.plan, this.run, sentEvent(call, this.#now));
    return next.kind === 'advanced' && next.event.type === 'call_withheld';
  }

  #perform(call: Call): void {
    const at = this.#now;
    if (this.#isWithheld(call)) return void this.#apply(sentEvent(call, at));
    this.calls.push(call);
    if (call.request.kind === 'child') {
      const child = call.child ?? `child-${this.run.children.size + 1}`;
      this.#apply({ type: 'child_started', at, call: call.id, child });
      if (call.request.join) this.#endChild(call, this.replies.take(call));
      return;
    }
    const reply = this.replies.take(call);
    this.#apply(sentEvent(call, at, reply.effect));
    this.#apply({ type: 'call_ended', at, call: call.id, outcome: outcomeOf(reply, call.request) });
  }

  #endChild({ id: call, request }: Call, reply: Reply): void {
    const { child: status, result = NULL, wrote = false, called = [] } = reply;
    if (!status || status === 'waiting' || request.kind !== 'child') return;
    const at = this.#now;
    const evidence = called.map(({ tool, route = request.route, ...exchange }) => ({
      source: sourceName({ route, tool }),
      at,
      ...exchange,
    }));
    const report = { status, result, wrote, lastingWrite: wrote, approvedWrite: false, evidence };
    this.#apply({ type: 'child_ended', at, call, usage: NO_USAGE, ...report });
  }

  #eventOf(move: Move): RunEvent {
    const { caller } = this.scenario;
    const { by: sub = caller, roles = [], claims = claimsToStart(this.plan) } = move;
    const human = move.human ?? (sub !== caller || roles.length > 0);
    const who = { at: this.#now, by: { sub, roles, claims, human } };
    if (!move.move)
      return { type: move.action === 'cancel' ? 'cancel_requested' : 'resumed', ...who };
    const decision = this.run.wait?.id ?? '';
    return {
      type: 'moved',
      ...who,
      decision,
      move: move.move,
      arguments: move.arguments,
      comment: move.comment,
    };
  }

  #make(move: Move, index: number): void {
    const { status, stateName } = this.run;
    const next = this.#apply(this.#eventOf(move));
    const refusal = next.kind === 'refused' ? next : undefined;
    if (refusal?.code === move.refused) return;

    const made = `${move.move ?? move.action}, made while the run was ${status} at ${stateName},`;
    const path = ['moves', index];
    if (!refusal) {
      const message = `${made} was accepted, but should be refused with ${move.refused}`;
      throw new ScenarioError('MOVE_ACCEPTED', message, path);
    }
    const message = `${made} was refused with ${refusal.code}: ${refusal.message}`;
    throw new ScenarioError('MOVE_REFUSED', message, path);
  }
}
