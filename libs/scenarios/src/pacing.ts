// Calls take no time in a scenario, so its clock falls behind a real run's, and the recorded times would
// pass other timers than they did. So the scenario is played, and waits for as many timers as the run saw.
import { wakeAt } from '@interlock/interpreter';
import type { Playback } from './playback';
import { ScenarioError } from './problem';
import type { Move } from './scenario';

/** When a recorded move was made. */
export interface Moment {
  readonly at: number;
  /** Since the start of the run. */
  readonly timersPassed: number;
}

function catchUp(playback: Playback, { at, timersPassed }: Moment, keepsTime: boolean): number {
  let waited: { from: number; to: number } | undefined;
  const waitUntil = (to: number): void => {
    waited = { from: waited?.from ?? playback.now, to };
    playback.waitUntil(to);
  };
  while (playback.timersPassed < timersPassed) {
    playback.runUntilRest();
    const due = wakeAt(playback.run);
    if (due === undefined || playback.timersPassed >= timersPassed) break;
    waitUntil(due);
  }
  if (keepsTime) {
    playback.runUntilRest();
    const time = Math.min(at, (wakeAt(playback.run) ?? Infinity) - 1);
    if (time > playback.now) waitUntil(time);
  }
  return waited ? waited.to - waited.from : 0;
}

/**
 * How long to wait before each move, and after the last. `moments` has an entry for that too. With
 * `keepsTime`, each move is also made as near to its recorded time as the timers allow.
 */
export function waitsBetween(
  playback: Playback,
  moves: readonly Move[],
  moments: readonly Moment[],
  keepsTime: boolean,
): number[] {
  const waits: number[] = [];
  try {
    for (const [index, moment] of moments.entries()) {
      const move = moves[index];
      waits.push(catchUp(playback, moment, keepsTime && move !== undefined && !move.at_once));
      if (move) playback.take(move, index);
    }
  } catch (error) {
    // Running the finished scenario reports this.
    if (!(error instanceof ScenarioError)) throw error;
  }
  return waits;
}
