// Adds a release's database to fixtures/, for releases.test.ts. After `npm run build`, run
// `npx tsx e2e/runtime/record-release.ts` with pg_dump on the PATH. Never change a released fixture.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { completion, startStack, startStandIn } from '../harness';
import { approver, call, childTool, route, TELLER, tool, yaml } from './cast';

const { version } = JSON.parse(
  readFileSync(new URL('../../package.json', import.meta.url), 'utf8'),
);
const bank = await startStandIn();
bank.on('*', { text: '{"balance":10.10}' }).on('POST /chat/completions', completion('Refunded.'));
bank.on('POST /hold', 'hang');
const stack = await startStack({
  settings: {
    services: { bank: { url: bank.url } },
    models: { default: { url: bank.url, name: 'stand-in' } },
  },
  definitions: yaml(
    tool('look', 'read'),
    tool('hold', 'read'),
    tool('pay'),
    childTool('start_refund', 'refund'),
    ...route('refund', [call('look'), call('pay', { side_effect: true, gate: { approvals: 2 } })], {
      memory: { working: 'session', ttl: '36500d' },
    }),
    ...route('parent', [{ id: 'child', tool: 'start_refund', input: { amount: 'goal.amount' } }]),
    ...route('interrupted', [call('hold')]),
  ),
});

try {
  const teller = stack.as(TELLER);
  const turn = () => teller.start('refund', { amount: 12 }, { session_id: 'desk-1' });
  const first = await turn();
  for (const name of ['a', 'b']) await stack.as(approver(name)).move(first, 'approve');
  await stack.as(approver('a')).move(await turn(), 'approve');
  await teller.start('parent', { amount: 34 });
  await teller.start('interrupted', {}, { wait: 0 });
  await bank.waitFor('POST /hold');
  await stack.runtimes[0].kill();

  const options = ['--inserts', '--no-owner', '--no-privileges', '--load-via-partition-root'];
  const dump = execFileSync('pg_dump', [...options, stack.databaseUrl], { encoding: 'utf8' });
  mkdirSync(new URL('fixtures', import.meta.url), { recursive: true });
  writeFileSync(
    new URL(`fixtures/${version}.sql`, import.meta.url),
    dump.replace(/^(\\(un)?restrict .*|--( .*)?)\n/gm, '').replace(/\n{3,}/g, '\n\n'),
  );
} finally {
  await stack.stop();
  await bank.close();
}
