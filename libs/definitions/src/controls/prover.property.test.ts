import fc from 'fast-check';
import { expect, it } from 'vitest';
import { check, errorCodes, fileText } from '../testing/files';
import { walk } from '../testing/walk';
import { routes } from '../testing/workflows';

const CONTROLS = { approval: true, after: ['screen'], trusted_inputs: ['amount'] };

it('misses no violation that a walk of the real interpreter finds', () => {
  const tally = Object.fromEntries(
    Object.keys(CONTROLS).map((name) => [name, { broken: 0, proved: 0, doubted: 0 }]),
  );

  for (const documentsWith of fc.sample(routes, { seed: 7, numRuns: 600 })) {
    const free = check(...documentsWith(undefined));
    if (!free.ok) continue;
    const broken = new Set();
    for (const way of ['left', 'right'])
      walk(free.routes[0].plan, `{"amount":1,"way":"${way}"}`, broken);

    for (const [name, value] of Object.entries(CONTROLS)) {
      const documents = documentsWith({ [name]: value });
      const refused = errorCodes(check(...documents)).includes('CONTROL_VIOLATED');
      if (broken.has(name))
        expect(refused, `${name} is broken in\n${fileText(documents)}`).toBe(true);
      tally[name][broken.has(name) ? 'broken' : refused ? 'doubted' : 'proved'] += 1;
    }
  }

  // Neither an idle walk nor a prover that refuses everything would pass.
  for (const { broken, proved, doubted } of Object.values(tally)) {
    expect(broken).toBeGreaterThan(5);
    expect(proved).toBeGreaterThan(doubted);
  }
}, 600_000);
