import { type EventOf, type Run, subscriptionsOf } from '@interlock/interpreter';
import { objectOf } from '@interlock/json';
import { validate, type Workflow } from '@interlock/plan';
import { didYouMean, quoted } from '@interlock/text';
import { type Path, ScenarioError } from './problem';
import type { Move } from './scenario';

type Received = EventOf<'signal_received'>;

interface SentSignal {
  readonly event: Received;
  readonly path: Path;
  readonly shouldBeTaken: boolean;
  isTaken: boolean;
}

/** Keeps a scenario's signals until a wait takes them, as the runtime's store does. */
export class SentSignals {
  readonly #sent: SentSignal[] = [];

  constructor(private readonly workflow: Workflow) {}

  send(signal: string, move: Move, path: Path, at: number): void {
    const { key = '', data = objectOf([]), taken = true } = move;
    const { route, signals = [] } = this.workflow;
    const known = signals.find(({ id }) => id === signal);
    if (!known) {
      const names = signals.map(({ id }) => id);
      const message = `${route} takes no signal "${signal}"${didYouMean(signal, names)}`;
      throw new ScenarioError('UNKNOWN_SIGNAL', message, [...path, 'signal']);
    }
    const problem = known.schema && validate(known.schema, data, 'data');
    if (problem) throw new ScenarioError('INVALID_SIGNAL', `${signal}: ${problem}`, path);

    const stored = { id: `signal-${this.#sent.length + 1}`, sender: 'sender', arrivedAt: at };
    const event = { type: 'signal_received', at, signal, key, data, ...stored } as const;
    this.#sent.push({ event, path, shouldBeTaken: taken, isTaken: false });
  }

  /** Offers the signals that the run subscribes to, oldest first, until `take` accepts one. */
  deliver(run: Run, take: (event: Received) => boolean): boolean {
    const subscriptions = subscriptionsOf(run);
    const taken = this.#sent.find(
      ({ event, isTaken }) =>
        !isTaken &&
        subscriptions.some(({ signal, key }) => signal === event.signal && key === event.key) &&
        take(event),
    );
    if (taken) taken.isTaken = true;
    return taken !== undefined;
  }

  /** A signal with a wrong key would otherwise go unnoticed. */
  unexpected(run: Run): ScenarioError[] {
    return this.#sent.flatMap(({ event: { signal, key }, path, shouldBeTaken, isTaken }) => {
      if (isTaken === shouldBeTaken) return [];
      if (isTaken)
        return new ScenarioError('MISMATCH', `the run took ${signal}`, [...path, 'taken']);
      const wanted = subscriptionsOf(run).find((each) => each.signal === signal);
      const advice = wanted
        ? `it waits for the key ${quoted(wanted.key)}`
        : 'write `taken: false` if that is right';
      const message = `the run never took ${signal} with the key ${quoted(key)}; ${advice}`;
      return new ScenarioError('UNUSED_SIGNAL', message, path);
    });
  }
}
