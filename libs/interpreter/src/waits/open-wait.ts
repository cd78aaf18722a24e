import type { Subscription } from './subscription';
import type { WaitTimeout, WaitTimer } from './timer';

/** What every kind of wait has. */
export interface OpenWait {
  readonly id: string;
  readonly step: string;
  readonly openedAt: number;
  readonly timers: readonly WaitTimer[];
  /** The time of its end was made from a private value. */
  readonly privateTime?: boolean;
  readonly subscriptions: readonly Subscription[];
}

export const timeoutOf = ({ timers }: Pick<OpenWait, 'timers'>): WaitTimeout | undefined =>
  timers.find((timer) => timer.name === 'wait_timeout');

export const timerOf = ({ timers }: OpenWait, name: WaitTimer['name']): WaitTimer | undefined =>
  timers.find((timer) => timer.name === name);
