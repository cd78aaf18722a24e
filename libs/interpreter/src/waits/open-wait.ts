import type { WaitTimeout, WaitTimer } from './timer';

/** What every kind of wait has. */
export interface OpenWait {
  readonly id: string;
  readonly step: string;
  readonly openedAt: number;
  readonly timers: readonly WaitTimer[];
}

export const timeoutOf = ({ timers }: Pick<OpenWait, 'timers'>): WaitTimeout | undefined =>
  timers.find(({ name }) => name === 'wait_timeout');
