import { durationOf } from '@interlock/definitions';
import {
  type Call,
  type Caller,
  decisionOf,
  isInFlight,
  type AppliedEvent,
  nextTimer,
  type Outcome,
  type Run,
  type Timer,
} from '@interlock/interpreter';
import { checkJson, type JsonText, RawJson } from '@interlock/json';
import { statusOf, usualStatus } from './canned-replies';
import { callName, urlOf } from './names';
import { FAILURES } from './scenario';

type Entry = Record<string, unknown>;

const raw = (json: JsonText | undefined): RawJson | undefined => json && new RawJson(json);

function replyOf(outcome: Outcome, { request, effect }: Call): Entry {
  const declared = request.kind === 'script' && effect !== 'write' ? effect : undefined;
  switch (outcome.kind) {
    case 'replied':
      return {
        body: raw(outcome.body),
        status: outcome.status === usualStatus(request) ? undefined : outcome.status,
      };
    case 'exited': {
      const { exitCode, stdout, stderr } = outcome;
      const printed = { stdout: stdout || undefined, stderr: stderr || undefined };
      return { exit_code: exitCode, ...printed, effect: declared };
    }
    case 'failed': {
      const { how, code, detail, retryAfterMs } = outcome;
      const [named] = Object.entries(FAILURES).find(([, each]) => each === how) ?? [];
      const fail = outcome.throttled && how === 'not_sent' ? 'throttled' : named;
      const status = outcome.status === statusOf(code) ? undefined : outcome.status;
      const wait = retryAfterMs ? durationOf(retryAfterMs) : undefined;
      return { fail, code, status, detail: raw(detail), retry_after: wait, effect: declared };
    }
    case 'completed': {
      const { text, finish, toolCalls: [called, another] = [] } = outcome;
      const given = called && !another && finish === 'stop' && checkJson(called.arguments || '{}');
      if (!given || !given.ok)
        return { answer: text, finish: finish === 'stop' ? undefined : finish };
      return { move: called.name, arguments: given.json === '{}' ? undefined : raw(given.json) };
    }
  }
}

function requestOf({ request, purpose }: Call): Entry {
  if (request.kind === 'model') return {};
  // A notice holds ids and a deadline, which differ from run to run.
  if (purpose === 'notify') return {};
  const isGet = request.kind === 'http' && request.method === 'GET';
  return { url: urlOf(request), body: isGet ? undefined : raw(request.body) };
}

function whoOf({ sub, roles, human }: Caller, { initiator }: Run): Entry {
  if (sub === initiator && roles.length === 0 && !human) return {};
  const by = sub === initiator ? undefined : sub;
  const isAssumed = human && (by !== undefined || roles.length > 0);
  return { by, roles: roles.length > 0 ? roles : undefined, human: isAssumed ? undefined : human };
}

/** Entries by call name. Those of a fan-out say which item they are for, as items end in any order. */
class ByCall {
  readonly #lists = new Map<string, Entry[]>();

  add(call: Call, entry: Entry): void {
    const list = this.#lists.get(callName(call)) ?? [];
    this.#lists.set(callName(call), list);
    list.push({ item: call.index, ...entry });
  }

  written(keep: (entry: Entry) => boolean = () => true): Map<string, Entry | Entry[]> {
    const written = new Map<string, Entry | Entry[]>();
    for (const [name, list] of this.#lists) {
      const isFanOut = new Set(list.map(({ item }) => item)).size > 1;
      const entries = isFanOut ? list : list.map(({ item, ...entry }) => entry);
      const [only, second] = entries;
      if (entries.some(keep)) written.set(name, only && !second ? only : entries);
    }
    return written;
  }
}

/** Gathers from a history what a scenario needs in order to repeat it. */
export class Recording {
  readonly memory: string[] = [];
  readonly replies = new ByCall();
  readonly requests = new ByCall();
  readonly moves: Entry[] = [];
  /** Joined children that have not ended, by call id. */
  readonly #children = new Map<number, Call>();

  add({ event, before, after }: AppliedEvent): void {
    if (!before) return;
    const call = 'call' in event ? before.calls.find(({ id }) => id === event.call) : undefined;
    const by = 'by' in event && event.by ? whoOf(event.by, before) : { roles: ['operator'] };

    if (event.type === 'remembered') this.memory.push(...event.notes);
    else if (event.type === 'moved') {
      const isVote = decisionOf(before)?.proposal !== undefined;
      const args = event.arguments === '{}' && !isVote ? undefined : raw(event.arguments);
      this.moves.push({ move: event.move, arguments: args, ...by });
    } else if (event.type === 'cancel_requested') this.moves.push({ action: 'cancel', ...by });
    else if (event.type === 'resumed') this.moves.push({ action: 'resume', ...by });
    else if (event.type === 'timer_fired') this.moves.push({ wait: timeUntilTimer(before) });
    else if (event.type === 'worker_lost') {
      const lost = {
        kind: 'failed',
        how: 'interrupted',
        code: 'WORKER_LOST',
        message: '',
      } as const;
      const sent = before.calls.filter(isInFlight);
      for (const each of sent) this.replies.add(each, replyOf(lost, each));
    }

    if (!call || event.type === 'call_withheld') return;
    if (call.status === 'ready') this.requests.add(call, requestOf(call));
    if (event.type === 'call_ended') this.replies.add(call, replyOf(event.outcome, call));
    if (event.type === 'child_started' && after.calls.some(({ id }) => id === call.id)) {
      this.#children.set(call.id, call);
    }
    // A child that ended because its parent stopped was still waiting when that happened.
    if (event.type === 'child_ended' && !before.stop) {
      const { status, result, evidence } = event;
      const wrote = (status === 'completed' ? event.wrote : event.lastingWrite) || undefined;
      const called = evidence?.map(({ source, sent, reply }) => {
        const [route, tool] = source.split('/');
        return { tool, route, sent: raw(sent), reply: raw(reply) };
      });
      this.#children.delete(call.id);
      this.replies.add(call, { child: status, result: raw(result), wrote, called });
    }
  }

  finish(): void {
    for (const call of this.#children.values()) this.replies.add(call, { child: 'waiting' });
  }
}

/** How long the timer that fired next had been running. */
function timeUntilTimer(run: Run): string {
  const timer = nextTimer(run);
  const began: Record<Timer['name'], number> = {
    wait_timeout: run.wait?.openedAt ?? run.startedAt,
    run_timeout: run.startedAt,
  };
  return durationOf(timer ? timer.at - began[timer.name] : 0);
}
