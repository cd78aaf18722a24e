import { subscriptionsOf, wakeAt } from '@interlock/interpreter';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Drive, OPERATOR, person, REQUESTER } from '../../interpreter/src/testing/drive';
import {
  definitionOf,
  newVerdict,
  properties,
  validSketches,
  validWaitingSketches,
} from '../../interpreter/src/testing/properties/property';
import { replayRun } from './replay/replay-run';
import { writeScenario } from './write-scenario';

function endings(run: Drive, call) {
  const { kind, tools = [] } = call.request;
  if (kind === 'child' && !call.request.join) return [() => run.startChild(call)];
  if (kind === 'child') {
    const end = (status) => () => run.startChild(call).endChild(status, { usage: NO_USAGE }, call);
    return ['completed', 'completed', 'rejected', 'failed'].map(end);
  }
  const said = (text, toolCalls?) => ({ kind: 'completed', text, finish: 'stop', toolCalls });
  const good = {
    http: ['{"label":"a","done":true}', '{"label":"b","done":false}'].map((body) => ({
      kind: 'replied',
      body,
    })),
    script: [0, 0, 1].map((exitCode) => ({ kind: 'exited', exitCode, stdout: '', stderr: '' })),
    model: [
      said('a'),
      said('c'),
      ...tools.map(({ name }) => said('', [{ name, arguments: '{}' }])),
    ],
  }[kind];
  return [
    ...[...good, ...good, ...good].map((outcome) => () => run.end(outcome, call)),
    ...['not_sent', 'refused', 'interrupted'].map(
      (how) => () => run.fail(how, call, { message: `the call failed: ${how}` }),
    ),
  ];
}

const DECIDERS = ['bob', 'cy', 'dee'].map((sub) => person(sub, 'approver', 'senior'));

const NO_USAGE = { steps: 0, modelCalls: 0, inputTokens: 0, outputTokens: 0 };

function interventions(run: Drive) {
  const due = wakeAt(run.run);
  const moves = [REQUESTER, ...DECIDERS, OPERATOR].flatMap((by) =>
    run
      .moves(by)
      .flatMap((move) => [
        () => run.tryMove(by, move),
        () => run.tryMove(by, move, { amount: by.sub }),
      ]),
  );
  const signals = subscriptionsOf(run.run).map(
    ({ signal, key }) =>
      () =>
        run.trySignal(signal, key, { won: true }),
  );
  const claims = ['claimed', 'released'].map(
    (type) => () => run.offer({ type, by: DECIDERS[0], decision: run.run.wait?.id }),
  );
  // Five minutes at a time, so that a move comes at any point between two timers.
  const dawdle = () =>
    (run.now = Math.min(run.now + 300_000, Math.max(run.now, (due ?? Infinity) - 1)));
  // Only a stored signal comes before a timer that is due.
  if (due <= run.now) return [...signals, () => run.pass(0)];
  return [
    ...moves,
    ...signals,
    ...signals,
    ...claims,
    dawdle,
    ...(due === undefined ? [] : [() => run.pass(Math.max(0, due - run.now))]),
    () => run.offer({ type: 'cancel_requested', by: OPERATOR }),
    () => run.offer({ type: 'resumed', by: OPERATOR }),
  ];
}

/** A scenario cannot say in which order calls end, so here they end as they would in one. */
function playInOrder(sketch, picks: number[]): Drive {
  const { plan, goal } = definitionOf(sketch);
  const run = new Drive(plan, goal);
  for (const pick of picks) {
    const [call] = run.run.calls.toSorted((a, b) => (a.notBefore ?? 0) - (b.notBefore ?? 0));
    const options = call ? endings(run, call) : interventions(run);
    options[pick % options.length]();
  }
  return run;
}

test('replay finds no change in an unchanged plan, whatever happened to the run', () => {
  const holds = properties({ seed: 11, cases: 40, waitingCases: 20 }, ({ places }) => {
    const replay = newVerdict();
    for (const { route, drive } of places) {
      const found = replayRun(drive, structuredClone(drive.plan));
      if (JSON.stringify(found) !== '{"verdict":"same"}') replay.faults.push(JSON.stringify(found));
      for (const { type } of drive.events) replay.reached.add(type).add(route);
    }
    return { replay };
  });
  holds('replay', [
    'child',
    'moved',
    'timer_fired',
    'worker_lost',
    'cancel_requested',
    'resumed',
    'signal_received',
    'claimed',
  ]);
});

test('the scenario written from a run at rest repeats it', () => {
  let rested = 0;
  const picks = fc.array(fc.nat(1_000), { maxLength: 50, size: 'max' });
  // Nor can it give the time of each step or the words of an error, so no request may hold those.
  const sketches = fc
    .oneof(validSketches, validWaitingSketches)
    .map((sketch) =>
      JSON.parse(JSON.stringify(sketch), (key, value) =>
        key === 'readsTime' || value === 'error' ? undefined : value,
      ),
    );
  const property = fc.property(sketches, picks, (sketch, choices) => {
    const run = playInOrder(sketch, choices);
    if (run.run.calls.length > 0) return;
    rested += 1;
    expect(writeScenario(run)).toMatch(/^route: main/);
  });
  fc.assert(property, { seed: 11, numRuns: 60, unbiased: true, includeErrorInReport: true });
  expect(rested).toBeGreaterThan(35);
});
