import { log } from '@interlock/service';
import pLimit from 'p-limit';
import { Poller } from '../queue/poller';
import type { Database } from '../store/database';
import { type Expired, readExpired } from '../store/erase-runs';
import { NotUnderstood } from '../store/not-understood';
import type { Erasures } from './erasures';

const BATCH = 100;
const AT_ONCE = 3;
const LONGEST_PAUSE_MS = 60_000;
const SHORTEST_PAUSE_MS = 500;

/** Erases runs once they have been ended for the retention time. Replicas may overlap harmlessly. */
export function retentionPoller(db: Database, erasures: Erasures, retentionMs: number): Poller {
  // A run that cannot be erased yet is passed over, and met again in the next sweep.
  let after: Expired | undefined;
  const pauseMs = Math.max(SHORTEST_PAUSE_MS, Math.min(LONGEST_PAUSE_MS, retentionMs / 2));
  const sweep = async (): Promise<boolean> => {
    const expired = await readExpired(db, new Date(Date.now() - retentionMs), after, BATCH);
    after = expired.length === BATCH ? expired.at(-1) : undefined;
    const obstacles = await pLimit(AT_ONCE).map(expired, ({ id }) =>
      erasures.eraseFamily(id, 'retention').catch((error: unknown) => {
        if (!(error instanceof NotUnderstood)) throw error;
        return id;
      }),
    );
    const runs = obstacles.filter((obstacle) => obstacle === undefined).length;
    if (runs > 0) log.info({ runs }, 'erased runs that were past their retention');
    return after !== undefined;
  };
  return new Poller('erasing expired runs', sweep, pauseMs);
}
