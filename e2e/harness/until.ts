import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `look` gives something truthy, and returns that. */
export async function until<T>(
  look: () => T | Promise<T>,
  what: string | (() => string) = String(look),
  timeoutMs = 60_000,
): Promise<NonNullable<Exclude<T, false>>> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 5; ; pause = Math.min(pause * 2, 100)) {
    const found = await look();
    if (found) return found as NonNullable<Exclude<T, false>>;
    if (Date.now() > deadline) {
      throw new Error(`Gave up waiting for ${typeof what === 'string' ? what : what()}`);
    }
    await sleep(pause);
  }
}
