import { setTimeout as sleep } from 'node:timers/promises';
import { log } from '../telemetry/log';

/** A database or a peer that does not answer must not keep the process from stopping. */
export const SHUTDOWN_STEP_MS = 3000;

/**
 * Waits for one step of a shutdown hook, for at most `limitMs`. A failure is logged and not thrown,
 * because Nest skips all later hooks when one throws.
 */
export async function shutdownStep(
  step: Promise<unknown>,
  limitMs = SHUTDOWN_STEP_MS,
): Promise<void> {
  try {
    await (limitMs === Infinity ? step : Promise.race([step, sleep(limitMs)]));
  } catch (err) {
    log.error({ err }, 'a step of the shutdown failed');
  }
}
