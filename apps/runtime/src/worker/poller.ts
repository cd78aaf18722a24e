import { log } from '@interlock/service';

/** Repeats a task when it is triggered, and also after `pauseMs` if that is given. Two never overlap. */
export class Poller {
  private timer?: NodeJS.Timeout;
  private running?: Promise<void>;
  private isWanted = false;
  private isStopped = false;
  private isFailing = false;

  /** `work` resolves to `true` when more is waiting. */
  constructor(
    private readonly name: string,
    private readonly work: () => Promise<boolean | void>,
    private readonly pauseMs?: number,
  ) {}

  trigger(): void {
    this.isWanted = true;
    if (!this.isStopped) this.running ??= this.run();
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private async run(): Promise<void> {
    clearTimeout(this.timer);
    while (this.isWanted && !this.isStopped) {
      // Requests made in one turn of the event loop share one round.
      await new Promise(setImmediate);
      this.isWanted = false;
      try {
        if (await this.work()) this.isWanted = true;
        this.isFailing = false;
      } catch (err) {
        if (!this.isFailing) log.warn({ err }, `${this.name} failed, and will be tried again`);
        this.isFailing = true;
        break;
      }
    }
    this.running = undefined;
    if (this.isStopped || this.pauseMs === undefined) return;
    this.timer = setTimeout(() => this.trigger(), this.pauseMs);
  }
}
