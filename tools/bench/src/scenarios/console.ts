import { type Identity, OPERATOR } from '@interlock/dev-stack';
import { measureConsolePages } from '../console-pages';
import { fillStore } from '../fill-store';
import { atMost, type BenchScenario } from '../finding';
import { APPROVER, Lab } from '../lab';
import { applyLoad, median } from '../load';

export const consolePages: BenchScenario = {
  about:
    "The console's inbox and list in Chromium, with 100,000 stored runs, 5,000 of them waiting",
  measure: (scale) =>
    Lab.use(async (lab) => {
      const stack = await lab.stack();
      await fillStore(lab, stack, { ended: 95_000 * scale, waiting: 5000 * scale });
      async function requestMs(identity: Identity, query: string): Promise<number> {
        const caller = await lab.as(stack, identity);
        const load = await applyLoad(() => caller.json(`/v1/runs?${query}`), {
          atOnce: 1,
          runs: 50,
        });
        return median(load.latenciesMs);
      }
      const requests = {
        inbox: await requestMs(APPROVER, 'awaiting=me&page_size=25'),
        list: await requestMs(OPERATOR, 'page_size=25'),
      };
      const pages = await measureConsolePages({ consoleLink: stack.signInUrl, rounds: 15 });
      const rows = (['inbox', 'list'] as const).map((page) => ({
        page,
        'median ms': pages[page].median_ms,
        'slowest ms': pages[page].max_ms,
        'with nothing cached, ms': pages[page].uncached_ms,
        'its API request alone, ms': requests[page],
      }));
      return { rows, targets: rows.map((row) => atMost(`${row.page}, ms`, row['median ms'], 300)) };
    }),
};
