import { once } from 'node:events';
import { createServer, get, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Chance, pick } from './chance';
import { PAY_IN, PAYEES, STALL, WRITES } from './routes';
import { POLL_PATH } from './waiting-routes';

export interface Body {
  readonly job: number;
  readonly amount: number;
  readonly payee?: string;
}

/** One request that the ledger took in. */
export interface LedgerEntry {
  readonly receipt: number;
  readonly path: string;
  readonly key: string;
  readonly body: Body;
  readonly at: number;
  /** False when the ledger said no, with a 422 or a 429, or broke before it did the work. */
  readonly applied: boolean;
  /** Set on the answer that ends a poll. */
  readonly settled?: true;
}

export const replyTo = ({ receipt, settled }: LedgerEntry): object =>
  settled ? { receipt, settled } : { receipt };

/** A poll is told to wait this many times. */
const PENDING_POLLS = 2;

/** The share of requests that gets each kind of failure. All but the 429 come after the work is done. */
const FATES = [
  ['hang', 0.01],
  ['drop', 0.02],
  ['500', 0.03],
  ['429', 0.04],
] as const;

const COMPLETION = JSON.stringify({
  choices: [{ finish_reason: 'stop', message: { role: 'assistant', content: 'Done.' } }],
});

/** A bank that does whatever it is sent, as often as it is sent, and a stand-in for the model. */
export class Ledger {
  /** Calls that did their work and then timed out, broke off or answered 500. */
  lostReplies = 0;
  /** Calls that have done their work and have not been answered yet. */
  working = 0;
  private receipts = 0;
  private hanging?: Promise<void>;
  private readonly byJob = new Map<number, LedgerEntry[]>();
  private readonly repaired = new Set<number>();
  private readonly declinedKeys = new Set<string>();
  private readonly server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    this.answer(request, response).catch(() => response.destroy());
  });

  constructor(
    private readonly chance: Chance,
    /** Whether a frozen process might still hold a request that it has not written yet. */
    private readonly mayStillArrive: () => boolean,
  ) {}

  async listen(): Promise<string> {
    await once(this.server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
    return this.url;
  }

  private get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  entriesOf(job: number): readonly LedgerEntry[] {
    return this.byJob.get(job) ?? [];
  }

  /** One endpoint answers nothing until the function that this gives is called. */
  hang(): () => void {
    let release = (): void => {};
    this.hanging = new Promise((resolve) => (release = resolve));
    return release;
  }

  /** From now on, the job's closed account takes its bonus. */
  repair(job: number): void {
    this.repaired.add(job);
  }

  /** The entry, `false` if none has come and none can, or `undefined` while that cannot be promised. */
  async find(path: string, { job, payee }: Body): Promise<LedgerEntry | false | undefined> {
    const wasInDoubt = this.mayStillArrive();
    await this.catchUp();
    const entry = this.entriesOf(job).find(
      (each) => each.applied && each.path === path && each.body.payee === payee,
    );
    return entry ?? (wasInDoubt || this.mayStillArrive() ? undefined : false);
  }

  /**
   * On a busy machine, a request whose sender has long timed out can still be in the queue of
   * connections to accept. That queue is in order, so a connection of our own comes out behind it.
   */
  async catchUp(): Promise<void> {
    const [reply] = (await once(get(this.url, { agent: false }), 'response')) as [IncomingMessage];
    await once(reply.resume(), 'end');
  }

  /** One credit in ten, and one bonus in half of the batches. A key that was declined stays so. */
  private declines(path: string, { job, payee }: Body, key: string): boolean {
    if (path === '/credit') return this.chance('declined', job) < 0.1;
    // This endpoint alone refuses a key that it has paid under.
    if (path === PAY_IN)
      return this.entriesOf(job).some((each) => each.applied && each.key === key);
    if (path !== '/bonus') return false;
    const closed = this.chance('closed', job) < 0.5 && pick(PAYEES, this.chance('payee', job));
    if (payee === closed && !this.repaired.has(job)) this.declinedKeys.add(key);
    return this.declinedKeys.has(key);
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = request.url ?? '';
    if (path === '/') return void response.end();
    const body = (await json(request)) as Body;
    const reply = (status: number, text = '{}'): void =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(text);

    if (path === '/chat/completions') return reply(200, COMPLETION);
    if (path === '/find-debit') {
      const entry = await this.find('/debit', body);
      if (entry === undefined) return reply(503);
      const output = entry ? { receipt: entry.receipt } : undefined;
      const voided = !entry && this.chance('voided', body.job) < 0.5;
      return reply(200, JSON.stringify({ done: entry !== false, output, voided }));
    }

    const earlier = this.entriesOf(body.job);
    const repeats = earlier.filter((each) => each.path === path).length;
    const about = [body.job, path, body.payee ?? '', repeats];
    const draw = this.chance('fate', ...about);
    // A call to that endpoint would wait minutes for a reply that is lost.
    const fate = path === STALL ? undefined : FATES.find(([, below]) => draw < below)?.[0];
    const key = String(request.headers['idempotency-key']);
    const declined = this.declines(path, body, key);
    // Without these, `reconcile` would seldom have a debit to deny.
    const brokeEarly = path === '/debit' && this.chance('broke early', ...about) < 0.05;
    const applied = fate !== '429' && !declined && !brokeEarly;
    const receipt = (this.receipts += 1);
    const settled = (path === POLL_PATH && repeats >= PENDING_POLLS) || undefined;
    const entry = { receipt, path, key, body, at: Date.now(), applied, settled };
    this.byJob.set(body.job, [...earlier, entry]);

    if (path === STALL) await this.hanging;
    // A call takes time, so that every fault finds some in flight.
    this.working += 1;
    await sleep(this.chance('delay', ...about) * (WRITES.has(path) ? 400 : 200));
    this.working -= 1;
    if (brokeEarly) return reply(500);
    if (!applied) return reply(declined ? 422 : 429);
    if (!fate) return reply(200, JSON.stringify(replyTo(entry)));
    this.lostReplies += 1;
    if (fate === 'drop') response.destroy();
    if (fate === '500') reply(500);
  }
}
