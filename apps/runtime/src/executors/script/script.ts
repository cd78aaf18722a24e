import type { Readable } from 'node:stream';
import type { Outcome, ScriptRequest } from '@interlock/interpreter';
import { writeJson } from '@interlock/json';
import type { LimitSettings, ScriptSettings } from '@interlock/settings';
import {
  aborted,
  type Attempt,
  codeOf,
  type Failed,
  failed,
  timedOut,
  watchAttempt,
  withheld,
} from '../attempt';
import type { SpanDescription } from '../call-span';
import type { CallExecutor } from '../executor';
import type { Semaphore } from '../semaphore';
import { OutputTail } from './output-tail';
import { ProcessGroup } from './process-group';
import type { OrphanKiller } from './orphan-killer';

/** All that a script inherits. The rest of the runtime's environment may hold secrets. */
const INHERITED = ['PATH', 'HOME', 'TMPDIR', 'LANG', 'TZ'];

const TAIL_BYTES = 2000;

/** This machine is short of a resource, so a retry may succeed. */
const TRANSIENT = new Set(['EAGAIN', 'EMFILE', 'ENFILE', 'ENOMEM']);

/** A command of the settings, run with no shell. */
export class Script implements CallExecutor<ScriptRequest> {
  private readonly subject: string;

  constructor(
    name: string,
    private readonly settings: ScriptSettings,
    private readonly limits: LimitSettings,
    readonly concurrency: Semaphore,
    private readonly orphanKiller: OrphanKiller,
  ) {
    this.subject = `script "${name}"`;
  }

  describe({ script }: ScriptRequest): SpanDescription {
    return { name: `script ${script}`, attributes: { 'interlock.script': script } };
  }

  async perform(request: ScriptRequest, attempt: Attempt, runId: string): Promise<Outcome> {
    if (attempt.signal.aborted || attempt.hasLease?.() === false) return withheld(this.subject);
    const { command, cwd } = this.settings;
    const env = {
      ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
      ...this.settings.env,
      INTERLOCK_RUN_ID: runId,
      IDEMPOTENCY_KEY: attempt.headers['idempotency-key'],
      TRACEPARENT: attempt.headers.traceparent,
    };

    let group: ProcessGroup;
    try {
      group = new ProcessGroup(command, { cwd, env }, this.orphanKiller);
      if (group.leader.pid === undefined) await group.ended;
    } catch (error) {
      const code = codeOf(error);
      const message = `${this.subject} could not be started (${code}); check its command and cwd`;
      return failed(TRANSIENT.has(code) ? 'not_sent' : 'refused', 'SCRIPT_NOT_STARTED', message);
    }
    // A script is free not to read its input.
    group.leader.stdin.on('error', () => undefined).end(request.body);
    return this.follow(group, attempt.signal);
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  private async follow(group: ProcessGroup, signal: AbortSignal): Promise<Outcome> {
    const { subject, settings, limits } = this;
    let failure: Failed | undefined;
    const stop = (why: Failed): void => {
      failure ??= why;
      group.stop();
    };
    const endWatch = watchAttempt(signal, settings.timeout, (why) =>
      stop(why === 'abort' ? aborted(subject) : timedOut(subject, settings.timeout)),
    );
    group.leader.once('exit', endWatch);

    const read = (stream: Readable): OutputTail => {
      const tail = new OutputTail(limits.script_output_size);
      stream.on('data', (chunk: Buffer) => {
        tail.add(chunk);
        if (tail.size <= limits.reply_size) return;
        const message = `${subject} printed more than limits.reply_size (${limits.reply_size} bytes)`;
        stop(failed('unusable', 'SCRIPT_OUTPUT_TOO_LARGE', message));
        stream.destroy();
      });
      return tail;
    };
    const [stdout, stderr] = [read(group.leader.stdout), read(group.leader.stderr)];

    const { code, signal: killedBy } = await group.ended;
    if (!failure && code !== null) {
      return { kind: 'exited', exitCode: code, stdout: stdout.text(), stderr: stderr.text() };
    }
    return {
      ...(failure ?? failed('interrupted', 'SCRIPT_KILLED', `${subject} was ended by ${killedBy}`)),
      detail: writeJson({ stdout: stdout.text(TAIL_BYTES), stderr: stderr.text(TAIL_BYTES) }),
    };
  }
}
