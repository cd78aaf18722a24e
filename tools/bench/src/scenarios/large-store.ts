import type { RunList, RunView } from '@interlock/api';
import type { DevStack } from '@interlock/dev-stack';
import { fillStore } from '../fill-store';
import { atMost, type BenchScenario } from '../finding';
import { APPROVER, Lab } from '../lab';
import { interleave, median, timed } from '../load';
import { GOAL } from '../routes';
import { idlePercent } from '../usage';

const PAGE = 20;
const CALLS = ['start', 'move', 'inbox'] as const;
type Times = Record<(typeof CALLS)[number], number>;

/** One start that stops at a gate, one page of the approver's inbox, and the approval. */
async function visitOf(lab: Lab, stack: DevStack): Promise<() => Promise<Times>> {
  const [teller, approver] = [await lab.as(stack), await lab.as(stack, APPROVER)];
  return async () => {
    let run: RunView | undefined;
    const start = await timed(async () => (run = await teller.start('gated', GOAL, 'waiting')));
    const inbox = await timed(async () => {
      const { runs } = await approver.json<RunList>(`/v1/runs?awaiting=me&page_size=${PAGE}`);
      if (runs.length !== PAGE) throw new Error(`the inbox shows ${runs.length} runs`);
    });
    const approval = { decision_id: run?.decision?.id, move: 'approve' };
    const move = await timed(() => approver.json(`/v1/runs/${run?.run_id}/moves`, approval));
    return { start, move, inbox };
  };
}

export const largeStore: BenchScenario = {
  about: 'A store of 1,000,000 ended and 100,000 waiting runs, against one with a page of runs',
  measure: (scale) =>
    Lab.use(async (lab) => {
      const [empty, full] = [await lab.stack(), await lab.stack()];
      await fillStore(lab, empty, { ended: 0, waiting: PAGE });
      await fillStore(lab, full, { ended: 1e6 * scale, waiting: 1e5 * scale });

      const visits = [await visitOf(lab, empty), await visitOf(lab, full)];
      await interleave(visits, 100, (visit) => visit());
      const [small = [], large = []] = await interleave(visits, 300, (visit) => visit());
      const rows = CALLS.map((call) => ({
        call,
        'empty, ms': median(small.map((times) => times[call])),
        'full, ms': median(large.map((times) => times[call])),
      }));

      const idle = await idlePercent(full, { restSeconds: 75 * scale, seconds: 30 * scale });
      return {
        rows,
        targets: [
          ...rows.map((row) =>
            atMost(`${row.call}, full over empty`, row['full, ms'] / row['empty, ms'], 1.5),
          ),
          atMost('idle services and Postgres, % of a core', idle, 2),
        ],
      };
    }),
};
