import { writePlan } from '@interlock/plan';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { check, fileText } from '../../definitions/src/testing/files';
import { walk } from './testing/prover/walk';
import { waitingRoutes } from './testing/prover/waiting-workflows';
import { routes } from './testing/prover/workflows';

/** By the name under which the witness reports each. */
const CONTROLS = {
  approval: { approval: true },
  roles: { approval: { roles: ['treasury'] } },
  order: { after: [{ tool: 'screen', require: 'true' }] },
  branch: { after: ['screen'] },
  condition: { after: [{ tool: 'screen', require: '!reply.hit' }] },
  trusted: { trusted_inputs: ['amount'] },
};

function brokenBy(plan) {
  const broken = new Set();
  for (const way of ['left', 'right']) walk(plan, { goal: `{"amount":1,"way":"${way}"}` }, broken);
  return broken;
}

it.each([
  ['plan', routes, 300],
  ['plan that waits', waitingRoutes, 100],
])(
  'passes no %s in which a walk of the real interpreter breaks a control',
  (_, generated, cases) => {
    const seed = Number(process.env.PROPERTY_SEED ?? 7);
    const numRuns = Number(process.env.PROPERTY_CASES ?? cases);
    const tally = Object.fromEntries(
      Object.keys(CONTROLS).map((name) => [name, { broken: 0, proved: 0, doubted: 0 }]),
    );

    for (const documentsWith of fc.sample(generated, { seed, numRuns })) {
      const free = check(...documentsWith(undefined));
      const plan = free.ok && free.routes[0].plan;
      if (!plan || !writePlan(plan).includes('"/pay"')) continue;
      const walked = new Map([[writePlan(plan), brokenBy(plan)]]);
      const [unguarded] = walked.values();

      for (const [name, controls] of Object.entries(CONTROLS)) {
        const documents = documentsWith(controls);
        const { ok, routes: checked } = check(...documents);
        tally[name][ok ? 'proved' : unguarded.has(name) ? 'broken' : 'doubted'] += 1;
        if (!ok) continue;
        // A control changes the plan: it links gates to calls, and embeds what a run must check.
        const broken = walked.get(writePlan(checked[0].plan)) ?? brokenBy(checked[0].plan);
        expect(broken.has(name), `${name} is broken in\n${fileText(documents)}`).toBe(false);
      }
    }

    // Neither an idle walk nor a prover that refuses everything would pass.
    for (const { broken, proved, doubted } of Object.values(tally)) {
      expect(broken).toBeGreaterThan(5);
      expect(proved).toBeGreaterThan(5);
      expect(doubted).toBeLessThan((broken + proved) / 5);
    }
  },
  600_000,
);
