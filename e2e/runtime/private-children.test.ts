// Which way a private child went can give its data away, so its initiator sees nothing of it.
import { expect, test } from 'vitest';
import {
  approver,
  call,
  childTool,
  gate,
  OPERATOR,
  route,
  TELLER,
  tool,
  useWorld,
  yaml,
} from './world';

const caller = (id: string, child: string) =>
  route(id, [{ id: 'check', tool: `start_${child}`, private: true }]);

const world = useWorld({
  definitions: yaml(
    tool('screen', 'read'),
    ...route('screening', [
      call('screen', {
        branch: { value: 'outputs.screen.verdict', cases: { hit: 'freeze_review', clear: 'end' } },
      }),
      gate('freeze_review'),
    ]),
    {
      route: 'choosing',
      initial: 'freeze_choice',
      states: {
        freeze_choice: { transitions: { go: { target: 'done', actor: 'agent' } } },
        done: { terminal: true },
      },
    },
    childTool('start_screening', 'screening'),
    childTool('start_choosing', 'choosing'),
    ...caller('onboarding', 'screening'),
    ...caller('asking', 'choosing'),
  ),
});

async function start(routeId: string) {
  const { stack } = world;
  const { json: parent } = await stack.as(TELLER).start(routeId);
  const { children } = await stack.as(OPERATOR).waitFor(parent.run_id, (run) => run.children);
  return { parent, child: await stack.as(OPERATOR).waitFor(children[0].run_id) };
}

test('the initiator reads nothing of its path, while it waits, once it has ended or once it is erased', async () => {
  const { stack, bank } = world;
  const [teller, operator] = [stack.as(TELLER), stack.as(OPERATOR)];
  bank.on('POST /screen', { json: { verdict: 'hit' } });
  const { parent, child } = await start('onboarding');
  const expectHidden = async () => {
    for (const part of ['', '/events', '/timeline', '/progress']) {
      expect((await teller.get(`/v1/runs/${child.run_id}${part}`)).status).toBe(404);
      expect((await teller.get(`/v1/runs/${parent.run_id}${part}`)).text).not.toContain('freeze');
    }
    for (const query of ['', 'state=freeze_review', 'route_id=screening', `q=${child.run_id}`]) {
      const { json } = await teller.get(`/v1/runs?${query}`);
      expect(json.runs.map(({ run_id }) => run_id)).not.toContain(child.run_id);
    }
    const { json } = await operator.get('/v1/runs?route_id=screening');
    expect(json.runs).toMatchObject([{ run_id: child.run_id, initiator: TELLER.sub }]);
  };

  await expectHidden();
  const decider = stack.as(approver('a'));
  expect((await decider.get(`/v1/runs/${child.run_id}`)).json.state).toBe('freeze_review');
  await decider.move(child, 'approve');
  await teller.waitFor(parent.run_id, ({ status }) => status === 'completed');
  await expectHidden();
  expect((await operator.post(`/v1/runs/${parent.run_id}/erase`)).status).toBe(200);
  await expectHidden();
});

test("operators make the agent's moves in it", async () => {
  const { stack } = world;
  const { parent, child } = await start('asking');
  expect((await stack.as(TELLER).move(child, 'go')).json).toEqual(
    expect.objectContaining({ code: 'NOT_FOUND' }),
  );
  await stack.as(OPERATOR).move(child, 'go');
  await stack.as(TELLER).waitFor(parent.run_id, ({ status }) => status === 'completed');
});

test("the parent's events do not say how it failed", async () => {
  const { stack, bank } = world;
  bank.on('POST /screen', { status: 451 });
  const { parent } = await start('onboarding');
  await stack.as(TELLER).waitFor(parent.run_id, ({ status }) => status === 'failed');
  for (const part of ['', '/events', '/timeline', '/progress']) {
    const { text } = await stack.as(TELLER).get(`/v1/runs/${parent.run_id}${part}`);
    expect([text.includes('CHILD_FAILED'), text.includes('HTTP_451')]).toEqual([true, false]);
  }
});
