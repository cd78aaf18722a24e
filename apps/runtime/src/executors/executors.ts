import type { Call, Outcome, Request } from '@interlock/interpreter';
import type { JsonText } from '@interlock/json';
import type { Effect } from '@interlock/plan';
import type { Settings } from '@interlock/settings';
import { type Context, context } from '@opentelemetry/api';
import { codeOf, failed } from './attempt';
import { startCallSpan } from './call-span';
import type { Executor } from './executor';
import { GrpcService } from './grpc/grpc-service';
import { HttpService } from './http/http-service';
import { Lane } from './lane';
import { Model } from './model/model';
import { Script } from './script/script';
import { Warden } from './script/warden';

export type ExecutorSettings = Pick<
  Settings,
  'services' | 'models' | 'scripts' | 'limits' | 'runtime'
>;

export interface PerformOptions {
  readonly runId: string;
  readonly signal: AbortSignal;
  /** The parent of the call's span. The active context by default. */
  readonly trace?: Context;
  /** Asked at the last moment before the request leaves; `false` keeps it from leaving. */
  readonly isHeld?: () => boolean;
}

/**
 * The right to make one call now. It is taken before `call_sent` is committed, so that a call that
 * is only queueing is never one whose outcome a crash would leave unknown.
 */
export interface Slot {
  /** Never rejects, and frees the slot. */
  perform(call: Call, options: PerformOptions): Promise<Outcome>;
  /** Frees an unused slot. Repeating it does nothing. */
  release(): void;
}

export interface Post {
  readonly service: string;
  readonly path: string;
  readonly body: JsonText;
  readonly headers: Readonly<Record<string, string>>;
  readonly timeoutMs: number;
}

/** Everything that the settings allow a run to call. */
export class Executors {
  private readonly byName = new Map<string, Executor<Request>>();
  private readonly warden = new Warden();

  constructor(private readonly settings: ExecutorSettings) {
    const { services, models, scripts, limits, runtime } = settings;
    for (const [name, service] of Object.entries(services)) {
      if (service.url.startsWith('grpc')) {
        this.byName.set(`grpc:${name}`, new GrpcService(name, service, limits));
      } else this.byName.set(`http:${name}`, new HttpService(name, service, limits));
    }
    for (const [name, model] of Object.entries(models)) {
      this.byName.set(`model:${name}`, new Model(name, model, limits));
    }
    const lane = new Lane(runtime.script_concurrency);
    for (const [name, script] of Object.entries(scripts)) {
      this.byName.set(`script:${name}`, new Script(name, script, limits, lane, this.warden));
    }
  }

  tryTake(request: Request): Slot | undefined {
    const executor = this.executorOf(request);
    return executor.lane.tryEnter() ? slotOf(executor) : undefined;
  }

  /** Resolves to `undefined` when the signal aborts first. */
  async take(request: Request, signal: AbortSignal): Promise<Slot | undefined> {
    const executor = this.executorOf(request);
    return (await executor.lane.enter(signal)) ? slotOf(executor) : undefined;
  }

  /** How many calls are queueing where this one would. */
  waiting(request: Request): number {
    return this.executorOf(request).lane.waiting;
  }

  scriptEffect(request: Request): Effect | undefined {
    if (request.kind !== 'script') return undefined;
    return this.settings.scripts[request.script]?.effect ?? 'write';
  }

  /** One attempt at a POST that is no step of a run, such as a callback. It takes no slot. */
  post({ headers, ...post }: Post, signal: AbortSignal): Promise<Outcome> {
    const request = { kind: 'http', method: 'POST', tool: '', effect: 'read', ...post } as const;
    return this.executorOf(request).perform(request, { signal, headers }, '');
  }

  async close(): Promise<void> {
    await Promise.all([...this.byName.values()].map((executor) => executor.close()));
    await this.warden.close();
  }

  private executorOf(request: Request): Executor<Request> {
    return this.byName.get(`${request.kind}:${nameOf(request)}`) ?? notConfigured;
  }
}

function nameOf(request: Request): string {
  if (request.kind === 'model') return request.provider;
  if (request.kind === 'script') return request.script;
  return request.kind === 'child' ? request.route : request.service;
}

const WANTED: Record<Request['kind'], string> = {
  http: 'HTTP service',
  grpc: 'gRPC service',
  model: 'model',
  script: 'script',
  child: 'executor for the route',
};

/** A run keeps its plan, so it can name something that the operator has since removed. */
const notConfigured: Executor<Request> = {
  lane: new Lane(Infinity),
  describe: ({ kind }) => ({ name: kind, attributes: {} }),
  perform(request) {
    const message = `the settings have no ${WANTED[request.kind]} "${nameOf(request)}"`;
    return Promise.resolve(failed('refused', 'NOT_CONFIGURED', message));
  },
  close: () => Promise.resolve(),
};

function slotOf(executor: Executor<Request>): Slot {
  let taken = true;
  const release = (): void => {
    if (taken) executor.lane.leave();
    taken = false;
  };

  async function perform(call: Call, options: PerformOptions): Promise<Outcome> {
    const { runId, signal, isHeld, trace = context.active() } = options;
    const headers: Record<string, string> = { 'idempotency-key': call.key };
    const endSpan = startCallSpan(executor.describe(call.request), call, runId, trace, headers);
    let outcome: Outcome;
    try {
      outcome = await executor.perform(call.request, { signal, headers, isHeld }, runId);
    } catch (error) {
      // Nothing is known about how far it got, so it counts as a call that may have applied.
      outcome = failed('unusable', 'EXECUTOR_FAILED', `the call broke down (${codeOf(error)})`);
    }
    release();
    endSpan(outcome);
    return outcome;
  }

  return { perform, release };
}
