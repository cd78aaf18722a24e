// Runs that wait for a time, a signal, a poll or an answer, with deadlines, reminders, claims and a schedule.
import { approver, call, gate, OPERATOR, TELLER, tool } from '../cast';
import { ended, send, signal, waitFor } from '../signalling';
import { FAR, type Scene } from './scene';

const route = (id: string, stages: object[], more = {}) => ({
  route: id,
  stages,
  result: 'goal.key',
  ...more,
});

const interrupt = [{ signal: 'withdrawn', key: 'goal.key', next: 'reject' }];
const wake = { signal: 'ruled', key: 'goal.key' };
const form = { type: 'object', properties: { date: { type: 'string' } } };

export const waits: Scene = {
  definitions: [
    signal('ruled', { keep: '365d' }),
    signal('withdrawn'),
    tool('remind'),
    route('napping', [{ id: 'nap', wait: { for: '1s' } }]),
    route('sleeping', [{ id: 'sleep', wait: { for: FAR } }]),
    route('signalled', [waitFor('ruled', { timeout: FAR, interrupt })]),
    route('polling', [
      call('look', { poll: { until: 'outputs.look.done', every: '3650d', timeout: FAR, wake } }),
    ]),
    route('asking', [{ id: 'details', ask: { question: "'When?'", form } }]),
    route('casework', [
      gate('review', { remind: [{ after: '1s', notify: 'remind', add_roles: ['senior'] }] }),
    ]),
    route('promising', [gate('review')], {
      deadlines: [{ at: "run.started_at + duration('1s')", do: { id: 'credit', tool: 'pay' } }],
    }),
    // Paused before it can tick, so that opening the fixture starts no run.
    {
      schedule: 'rarely',
      route_id: 'asking',
      cron: '0 0 29 2 *',
      zone: 'UTC',
      goal: { key: "'s'" },
    },
  ],
  async play(studio) {
    const { stack, bank } = studio;
    const start = (name: string, id: string) => studio.start(name, id, { key: name });
    await ended(stack, await start('napped', 'napping'));
    await start('asleep', 'sleeping');

    await start('waiting for a signal', 'signalled');
    for (const name of ['ruled', 'withdrawn']) {
      const run = await start(name, 'signalled');
      await send(stack, name, name, { won: true });
      await ended(stack, run);
    }

    bank.on('POST /look', ...[false, false, true].map((done) => ({ json: { done } })));
    await start('between polls', 'polling');
    await bank.waitFor('POST /look');
    const polled = await start('polled', 'polling');
    await bank.waitFor('POST /look', 2);
    await send(stack, 'ruled', 'polled');
    await ended(stack, polled);

    await start('asked', 'asking');
    const answer = { arguments: { date: 'Monday' } };
    await studio.move(await start('answered', 'asking'), 'answer', TELLER, answer);

    const reminded = await start('reminded, claimed and released', 'casework');
    await bank.waitFor('POST /remind');
    for (const action of ['claim', 'release']) {
      const body = { decision_id: reminded.decision.id };
      await studio.post(approver('a'), `/v1/runs/${reminded.run_id}/${action}`, body);
    }
    const promised = await start('past a deadline', 'promising');
    await stack.as(TELLER).waitFor(promised.run_id, ({ outputs }) => outputs.credit);

    await studio.post(OPERATOR, '/v1/schedules/rarely/pause');
    const { run_id } = await studio.post(OPERATOR, '/v1/schedules/rarely/trigger');
    studio.runs.set('scheduled', run_id);
  },
};
