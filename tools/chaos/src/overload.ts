import { setMaxListeners } from 'node:events';
import type { RunView } from '@interlock/api';
import { request } from 'undici';
import type { ApiCaller } from './caller';
import { APPROVER, type Cast } from './cast';
import { Clerk, type People, startOf } from './clerk';
import type { Findings } from './findings';
import type { Job } from './job';
import type { Ledger } from './ledger';
import { waitFor } from './wait-for';

/** Low bounds make an overload cheap. The steady load meets them too, after a freeze or an outage. */
export const BOUNDS = { openRequests: 256, runsAtOnce: 64, backlog: 24, callsAtOnce: 32 };

const OVERLOADED = 429;
const PAST_OPEN_REQUESTS = BOUNDS.openRequests + 64;
const WAVE = 40;
const MOST_WAVES = 10;
/** Enough to reach each runtime, since one that has just started has no call that hangs. */
const PROBES = 8;
/** An overload that meets another fault may pass no bound, and is then tried again. */
const MOST_TRIES = 3;
/** Longer than a takeover after a freeze, and shorter than the hung call's timeout. */
const PATIENCE_MS = 90_000;

/** The steady load's approvers can have more than their own share of requests open, and are then refused. */
const BYSTANDER = { ...APPROVER, sub: 'approver-c' };

const KINDS = ['burst', 'hog', 'hang'] as const;
type Kind = (typeof KINDS)[number];

/** A start that has been sent once. `follow` sees its job to the end, unless its caller gave up. */
interface Offer {
  readonly isRefused: boolean;
  readonly follow: () => Promise<void>;
}

/** What the callers of the overloads saw. */
export class OverloadRecord {
  /** For each overload, how many calls were refused. */
  readonly played: { kind: Kind; refused: number }[] = [];
  /** Their starts were refused, and never sent again. */
  readonly givenUp: Job[] = [];
  readonly refusedMoves: Job[] = [];
  readonly blocked: Job[] = [];

  hasBrokenPromiseTo(job: Job): boolean {
    return this.blocked.includes(job) || this.refusedMoves.includes(job);
  }
}

export function judgeOverloads(seen: OverloadRecord, ledger: Pick<Ledger, 'entriesOf'>): Findings {
  const of = (kind: Kind): number[] =>
    seen.played.flatMap((each) => (each.kind === kind ? each.refused : []));
  const sum = (kind: Kind): number => of(kind).reduce((a, b) => a + b, 0);
  return {
    counts: {
      'bursts of starts': of('burst').length,
      'starts that a burst had refused': sum('burst'),
      'times that one caller took every stream': of('hog').length,
      'streams that were refused': sum('hog'),
      'times that an endpoint hung': of('hang').length,
      'starts that were refused while it hung': sum('hang'),
    },
    broken: {
      'past a bound, calls are refused': KINDS.flatMap((kind) =>
        of(kind).length > 0 && sum(kind) === 0 ? `no ${kind} had a call refused` : [],
      ),
      'a start that was refused does nothing': seen.givenUp
        .filter(({ id }) => ledger.entriesOf(id).length > 0)
        .map(({ id }) => `job ${id} reached the ledger`),
      "a move gets in past another caller's streams": seen.refusedMoves.map(
        ({ runId }) => `the approval of ${runId} was refused`,
      ),
      'a hung endpoint blocks no other': seen.blocked.map(
        ({ id }) => `job ${id} did not reach the ledger while the endpoint hung`,
      ),
    },
  };
}

/** Takes the stack past its bounds, in three ways that come in turn. */
export class Overloads {
  private readonly clerk: Clerk;

  /** `people` must not be the team of the steady load, whose calls may rightly be refused. */
  constructor(
    private readonly cast: Cast,
    private readonly people: People,
    private readonly seen: OverloadRecord,
    private readonly signal: AbortSignal,
  ) {
    this.clerk = new Clerk(people, cast.ledger, cast.chance);
  }

  async play(index: number): Promise<void> {
    const kind = KINDS[index % KINDS.length] ?? 'burst';
    let refused = 0;
    for (let tries = 0; tries < MOST_TRIES && refused === 0; tries++) refused = await this[kind]();
    this.seen.played.push({ kind, refused });
  }

  private async burst(): Promise<number> {
    const jobs = Array.from({ length: PAST_OPEN_REQUESTS }, () => this.cast.newJob('fee'));
    const offers = await Promise.all(jobs.map((job) => this.offer(job, 2)));
    await Promise.all(offers.map(({ follow }) => follow()));
    return offers.filter(({ isRefused }) => isRefused).length;
  }

  /** Starts go on until the route's backlog is full. Calls to another endpoint must then still arrive. */
  private async hang(): Promise<number> {
    const { ledger } = this.cast;
    const offers: Offer[] = [];
    let followed: Promise<void>[];
    const release = ledger.hang();
    try {
      for (let wave = 0; wave < MOST_WAVES && !offers.some((each) => each.isRefused); wave++) {
        const jobs = Array.from({ length: WAVE }, () => this.cast.newJob('stall'));
        offers.push(...(await Promise.all(jobs.map((job) => this.offer(job, 0.3)))));
      }
      const probes = Array.from({ length: PROBES }, () => this.cast.extraJob('fee'));
      followed = probes.map((job) => this.clerk.see(job));
      // The ledger is asked, since the clerk's own reads may be refused, and a lost reply waits for an operator.
      const gotThrough = ({ id, status }: Job): boolean =>
        status !== undefined || ledger.entriesOf(id).length > 0;
      await waitFor(() => probes.every((job) => job.trouble ?? gotThrough(job)), PATIENCE_MS);
      this.seen.blocked.push(...probes.filter((job) => !gotThrough(job)));
    } finally {
      release();
    }
    await Promise.all([...followed, ...offers.map(({ follow }) => follow())]);
    return offers.filter(({ isRefused }) => isRefused).length;
  }

  /** Sends a start once. Of the callers who are refused, half send it again until it is accepted. */
  private async offer(job: Job, wait: number): Promise<Offer> {
    const { cast, clerk } = this;
    const answer = await this.people.teller.tryOnce(`/v1/runs?wait=${wait}`, startOf(job));
    const isRefused = answer?.status === OVERLOADED;
    if (isRefused && cast.chance('gives up', job.id) < 0.5) {
      this.seen.givenUp.push(job);
      return { isRefused, follow: () => Promise.resolve() };
    }
    cast.extraJobs.push(job);
    if (answer && answer.status < 300) job.runId = (JSON.parse(answer.text) as RunView).run_id;
    return { isRefused, follow: () => (job.runId ? clerk.finish(job) : clerk.see(job)) };
  }

  private async hog(): Promise<number> {
    const job = this.cast.extraJob('review');
    const approver = await this.cast.caller(BYSTANDER, this.signal);
    const watcher = await this.cast.stack.token({ sub: 'watcher', roles: ['auditor'] });
    const streams = new AbortController();
    setMaxListeners(2 * PAST_OPEN_REQUESTS, streams.signal);
    try {
      const { run_id } = await this.clerk.start(job);
      const run = await approver.read<RunView>(`/v1/runs/${run_id}`);
      const refused = await this.openStreams(run_id, watcher, streams.signal);
      // The steady load's requests end all the time, so more streams go just ahead of the vote to take their places.
      const [refusedLater, isVoteRefused] = await Promise.all([
        this.openStreams(run_id, watcher, streams.signal),
        this.isVoteRefused(job, run, approver),
      ]);
      if (isVoteRefused) this.seen.refusedMoves.push(job);
      return refused + refusedLater;
    } catch (error) {
      job.trouble = (error as Error).message;
      return 0;
    } finally {
      streams.abort();
      if (!job.trouble) await this.clerk.finish(job);
    }
  }

  /** Resolves to how many were refused. The others stay open until `signal` aborts. */
  private async openStreams(runId: string, token: string, signal: AbortSignal): Promise<number> {
    const { stack } = this.cast;
    const headers = { authorization: `Bearer ${token}`, accept: 'text/event-stream' };
    const open = async (): Promise<number> => {
      const url = `${stack.url}/v1/runs/${runId}/events`;
      const { statusCode, body } = await request(url, { headers, signal, headersTimeout: 30_000 });
      body.on('error', () => {}).resume();
      return statusCode;
    };
    const opened = await Promise.allSettled(Array.from({ length: PAST_OPEN_REQUESTS }, open));
    return opened.filter((each) => each.status === 'fulfilled' && each.value === OVERLOADED).length;
  }

  private async isVoteRefused(job: Job, { decision }: RunView, by: ApiCaller): Promise<boolean> {
    job.votes.push({ by: BYSTANDER.sub, at: Date.now(), body: decision?.request?.body });
    const move = { decision_id: decision?.id, move: 'approve' };
    return (await by.tryOnce(`/v1/runs/${job.runId}/moves?wait=0`, move))?.status === OVERLOADED;
  }
}
