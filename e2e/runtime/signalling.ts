// What the tests of signals share.
import { type Stack, until } from '../harness';
import { TELLER } from './cast';

export const NETWORK = { sub: 'network-1', claims: ['network:report'] };

export const signal = (id: string, more = {}) => ({
  signal: id,
  senders: { claims: NETWORK.claims },
  ...more,
});

/** A stage that waits for the signal with the key `goal.key`. */
export const waitFor = (name: string, more = {}, id = 'ruling') => ({
  id,
  wait: { signal: name, key: 'goal.key', timeout: '45d', ...more },
});

export const send = (stack: Stack, name: string, key: string, data: unknown = {}, more = {}) =>
  stack.as(NETWORK).post('/v1/signals', { signal: name, key, data, ...more });

export const ended = (stack: Stack, run: any) =>
  stack
    .as(TELLER)
    .waitFor((run.json ?? run).run_id, ({ status }) => !/running|waiting/.test(status));

/** Resolves once no signal is being delivered. */
export const delivered = (stack: Stack) =>
  until(async () => {
    const jobs = await stack.query(`SELECT FROM runtime_jobs.job WHERE data->>'kind' = 'signals'`);
    return jobs.length === 0;
  });

export async function storedData(stack: Stack, name: string): Promise<unknown[]> {
  const sql = 'SELECT data FROM runtime.signals WHERE name = $1 ORDER BY seq';
  return (await stack.query(sql, [name])).map(({ data }) => JSON.parse(data));
}
