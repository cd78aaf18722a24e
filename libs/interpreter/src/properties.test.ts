import fc from 'fast-check';
import { expect, it } from 'vitest';
import { effectsOf, fold, hasEnded, RunEvent } from '.';
import { APPROVER, Drive, OPERATOR, person, REQUESTER, SECOND } from './testing/drive';
import { GATED, plans } from './testing/generated-workflows';

const ROBOT = { ...person('robot', 'approver', 'operator'), human: false };
const INITIATOR = person(REQUESTER.sub, 'approver');
const CALLERS = [REQUESTER, INITIATOR, ROBOT, APPROVER, SECOND, OPERATOR];

function endings(d, call) {
  const { kind, tools } = call.request;
  if (kind === 'child') {
    return ['completed', 'completed', 'rejected', 'failed'].map(
      (status) => () => d.endChild(status, {}, call),
    );
  }
  const say = (text, toolCalls?) => ({ kind: 'completed', text, finish: 'stop', toolCalls });
  const replies =
    call.purpose === 'reconcile'
      ? ['{"done":true}', '{"done":false}']
      : ['{"v":"a"}', '{"v":"b"}', '{}'];
  const answers = {
    http: replies.map((body) => ({ kind: 'replied', body })),
    script: [0, 0, 1].map((exitCode) => ({ kind: 'exited', exitCode, stdout: '', stderr: '' })),
    model: [
      say('a'),
      say('b'),
      say('neither'),
      ...(tools ?? []).map(({ name }) => say('', [{ name, arguments: '{}' }])),
    ],
  }[kind];
  return [
    ...[...answers, ...answers].map((outcome) => () => d.end(outcome, call)),
    ...['not_sent', 'refused', 'interrupted', 'interrupted', 'unusable'].map(
      (how) => () => d.fail(how, call),
    ),
  ];
}

/** What the run is waiting for: each of these must be accepted. */
function awaited(d) {
  const fromEffects = effectsOf(d.run).flatMap((effect) => {
    if (effect.kind === 'wake') return [() => d.pass(Math.max(0, effect.at - d.now))];
    if (effect.kind === 'send')
      return [() => d.send(effect.call, effect.call.id % 2 ? 'read' : 'write')];
    return effect.kind === 'start_child' ? [() => d.startChild(effect.call)] : [];
  });
  const moves = CALLERS.flatMap((by) => d.moves(by).map((move) => () => d.tryMove(by, move)));
  return [
    ...fromEffects,
    ...moves,
    ...d.run.calls.filter(({ status }) => status === 'sent').flatMap((call) => endings(d, call)),
  ];
}

/** What may come at any time, wanted or not. */
const intrusions = (d) => [
  () => d.offer({ type: 'worker_lost' }),
  () => d.offer({ type: 'timer_fired' }),
  () => d.offer({ type: 'parked', failure: { code: 'CRASHED', message: '' } }),
  () =>
    d.offer({
      type: 'call_ended',
      call: 1,
      outcome: { kind: 'failed', how: 'refused', code: 'LATE', message: '' },
    }),
  ...[REQUESTER, OPERATOR].map((by) => () => d.offer({ type: 'cancel_requested', by })),
  ...[ROBOT, OPERATOR].map((by) => () => d.offer({ type: 'resumed', by })),
  ...[ROBOT, INITIATOR, APPROVER].map((by) => () => d.tryMove(by, 'approve')),
];

/** Plays each choice, and gives every run that it passed through with the event that left it. */
function play(plan, choices) {
  const d = new Drive(plan, { yes: true });
  const runs = [d.run];
  for (const choice of choices) {
    if (hasEnded(d.run)) d.offer({ type: 'resumed', by: OPERATOR });
    else {
      const options = choice % 11 === 0 ? intrusions(d) : awaited(d);
      expect(options, 'the run is stuck').not.toEqual([]);
      options[Math.floor(choice / 11) % options.length]();
    }
    if (d.events.length > runs.length) runs.push(d.run);
  }
  return { events: d.events, runs };
}

const choices = fc.array(fc.noBias(fc.nat(100_000)), { minLength: 60, maxLength: 60 });
const histories = fc
  .sample(fc.tuple(plans, fc.array(choices, { minLength: 6, maxLength: 6 })), {
    seed: 7,
    numRuns: 150,
  })
  .flatMap(([plan, orders]) => orders.map((order) => ({ plan, ...play(plan, order) })));

/** Each call that left, with the index of its `call_sent`. */
const sentCalls = ({ events, runs }) =>
  events.flatMap((event, index) =>
    event.type === 'call_sent'
      ? [{ ...runs[index].calls.find(({ id }) => id === event.call), index }]
      : [],
  );

it('the generated histories reach every status and every reason to wait', () => {
  const seen = new Set(
    histories.flatMap(({ runs }) => runs.map((run) => run.decision?.reason ?? run.status)),
  );
  expect([...seen].sort().join(' ')).toBe(
    'approval cancelled child choice completed escalated failed gate outcome_unknown rejected running step_failed',
  );
});

it('the same events give the same run, and leave earlier runs as they were', () => {
  for (const { plan, events, runs } of histories) {
    const stored = events.map((event) => RunEvent.parse(JSON.parse(JSON.stringify(event))));
    for (const length of [1, Math.ceil(stored.length / 2), stored.length]) {
      expect(fold(plan, stored.slice(0, length))).toEqual(runs[length - 1]);
    }
  }
});

it('a run is always running, waiting on someone who can move, or ended', () => {
  for (const run of histories.flatMap(({ runs }) => runs)) {
    if (hasEnded(run))
      expect([run.calls, run.decision, run.undo.size > 0 && run.status !== 'completed']).toEqual([
        [],
        undefined,
        false,
      ]);
    else if (run.status === 'running' || run.decision.reason === 'child')
      expect(run.calls).not.toEqual([]);
    else expect(CALLERS.flatMap((by) => Drive.prototype.moves.call({ run }, by))).not.toEqual([]);
  }
});

it('no gated call precedes the approval of its exact request by enough other people', () => {
  let checked = 0;
  for (const history of histories) {
    const { events, runs } = history;
    for (const { index, request, key, purpose } of sentCalls(history)) {
      if (purpose !== 'task' || !GATED[request.tool]) continue;
      // The approval must belong to this visit: it is the last decision that showed any request to approve.
      const approvals = events
        .slice(0, index)
        .flatMap((event, at) =>
          event.move === 'approve' ? [{ event, shown: runs[at - 1].decision }] : [],
        );
      const last = approvals.filter(
        ({ event }) => event.decision === approvals.at(-1).event.decision,
      );
      const people = new Set(
        last
          .map(({ event }) => event.by)
          .filter(({ human, sub }) => human && sub !== REQUESTER.sub)
          .map(({ sub }) => sub),
      );
      expect(people.size, key).toBeGreaterThanOrEqual(GATED[request.tool]);
      expect(last[0].shown.requests.map((unit) => unit.request)).toContainEqual(request);
      checked += 1;
    }
  }
  expect(checked).toBeGreaterThan(100);
});

it('a write that may have applied is sent again only after reconcile or an operator says so', () => {
  let resent = 0;
  for (const history of histories) {
    const { events } = history;
    const writes = sentCalls(history).filter(({ effect }) => effect === 'write');
    for (const write of writes) {
      const earlier = writes.findLast(({ key, index }) => key === write.key && index < write.index);
      if (!earlier) continue;
      const between = events.slice(earlier.index, write.index);
      const outcome = between.find(
        (event) => event.type === 'call_ended' && event.call === earlier.id,
      )?.outcome;
      if (['not_sent', 'refused'].includes(outcome?.how) || outcome?.exitCode > 0) continue;
      expect(outcome?.kind ?? 'failed').toBe('failed');
      expect(
        between.some(
          (event) =>
            event.outcome?.body === '{"done":false}' ||
            (event.move === 'retry' && event.by === OPERATOR),
        ),
      ).toBe(true);
      resent += 1;
    }
  }
  expect(resent).toBeGreaterThan(20);
});
