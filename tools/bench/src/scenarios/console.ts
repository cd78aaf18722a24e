import { measureConsolePages } from '../console-pages';
import { fillStore } from '../fill-store';
import { atMost, type Scenario } from '../finding';
import { Lab } from '../lab';

export const consolePages: Scenario = {
  about:
    "The console's inbox and list in Chromium, with 100,000 stored runs, 5,000 of them waiting",
  measure: (scale) =>
    Lab.use(async (lab) => {
      const stack = await lab.stack();
      await fillStore(lab, stack, { ended: 95_000 * scale, waiting: 5000 * scale });
      const pages = await measureConsolePages({ consoleLink: stack.signInUrl, rounds: 9 });
      const rows = (['inbox', 'list'] as const).map((page) => ({
        page,
        'median ms': pages[page].median_ms,
        'slowest ms': pages[page].max_ms,
      }));
      return { rows, targets: rows.map((row) => atMost(`${row.page}, ms`, row['median ms'], 300)) };
    }),
};
