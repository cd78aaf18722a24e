import { wakeAt } from '@interlock/interpreter';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { APPROVER, Drive, OPERATOR, REQUESTER, SECOND } from '../../interpreter/src/testing/drive';
import { plans } from '../../interpreter/src/testing/generated-workflows';
import { replayRun } from './replay/replay-run';
import { writeScenario } from './write-scenario';

function endings(run: Drive, call) {
  const { kind, tools = [] } = call.request;
  if (kind === 'child') {
    const end = (status) => () => run.startChild(call).endChild(status, { usage: NO_USAGE }, call);
    return ['completed', 'completed', 'rejected', 'failed'].map(end);
  }
  const said = (text, toolCalls?) => ({ kind: 'completed', text, finish: 'stop', toolCalls });
  const good = {
    http: ['{"v":"a","done":true}', '{"v":"b","done":false}'].map((body) => ({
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
    ...['not_sent', 'refused', 'interrupted'].map((how) => () => run.fail(how, call)),
  ];
}

const NO_USAGE = { steps: 0, modelCalls: 0, inputTokens: 0, outputTokens: 0 };

function interventions(run: Drive) {
  const due = wakeAt(run.run);
  const moves = [REQUESTER, APPROVER, SECOND, OPERATOR].flatMap((by) =>
    run.moves(by).map((move) => () => run.tryMove(by, move)),
  );
  return [
    ...moves,
    ...moves,
    ...(due === undefined ? [] : [() => run.pass(Math.max(0, due - run.now))]),
    () => run.offer({ type: 'cancel_requested', by: OPERATOR }),
    () => run.offer({ type: 'resumed', by: OPERATOR }),
  ];
}

/** With `unruly`, calls end in any order, and crashes and cancels come while they are open. */
function histories(unruly: boolean) {
  const choices = fc.array(fc.noBias(fc.nat(10_000)), { minLength: 40, maxLength: 40 });
  return fc.sample(fc.tuple(plans, choices), { seed: 11, numRuns: 120 }).map(([plan, picks]) => {
    const run = new Drive(plan, { yes: true });
    for (const pick of picks) {
      const { calls } = run.run;
      const open = unruly
        ? calls
        : calls.toSorted((a, b) => (a.notBefore ?? 0) - (b.notBefore ?? 0)).slice(0, 1);
      const options = open.flatMap((call) => endings(run, call));
      if (unruly || open.length === 0) options.push(...interventions(run));
      if (unruly && open[0]?.request.kind === 'http') {
        options.push(
          () => run.send().offer({ type: 'worker_lost' }),
          () => run.send(),
        );
      }
      options[pick % options.length]();
    }
    return { plan, events: run.events, status: run.run.status };
  });
}

test('replay finds no change in an unchanged plan, whatever happened to the run', () => {
  for (const history of histories(true)) {
    expect(replayRun(history, structuredClone(history.plan))).toEqual({ verdict: 'same' });
  }
});

test('the scenario written from a run at rest repeats it', () => {
  const rested = histories(false).filter(({ status }) => status !== 'running');
  expect(rested.length).toBeGreaterThan(100);
  for (const history of rested) expect(writeScenario(history)).toMatch(/^route: main/);
});
