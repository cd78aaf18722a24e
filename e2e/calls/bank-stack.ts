import { afterAll, beforeAll, beforeEach } from 'vitest';
import {
  type Api,
  completion,
  type Stack,
  type StackOptions,
  type StandIn,
  startStack,
  startStandIn,
} from '../harness';
import { startLedger } from './grpc-stand-in';
import { asYaml, OPERATOR, TELLER } from './routes';

export const CHAT = 'POST /chat/completions';
export const PAID = { json: { receipt: 1 } };

/** A stack whose services, `bank` and `ledger` (gRPC), and model all succeed unless a test says otherwise. */
export function useBankStack(documents: object[], options: StackOptions = {}) {
  const shared = {} as {
    stack: Stack;
    bank: StandIn;
    ledger: Awaited<ReturnType<typeof startLedger>>;
    teller: Api;
    operator: Api;
  };

  beforeAll(async () => {
    const [bank, ledger] = await Promise.all([startStandIn(), startLedger()]);
    Object.assign(shared, { bank, ledger });
    const services = { bank: { url: bank.url }, ledger: { url: ledger.url } };
    const models = { default: { url: bank.url, name: 'stand-in', api_key: 'key-of-the-model' } };
    shared.stack = await startStack({
      settings: { services, models },
      definitions: asYaml(documents),
      ...options,
    });
    [shared.teller, shared.operator] = [shared.stack.as(TELLER), shared.stack.as(OPERATOR)];
  });

  afterAll(async () => {
    await shared.stack?.stop();
    await shared.bank?.close();
    shared.ledger?.close();
  });

  beforeEach(() => {
    shared.ledger.script();
    shared.bank.reset();
    shared.bank.on('*', PAID).on(CHAT, completion('Done.'));
  });

  /** Gives the run once it has ended, or waits for a person. */
  const rested = ({ json }: { json: any }) =>
    shared.operator.waitFor(
      json.run_id,
      (run) => run.status !== 'running' && run.decision?.reason !== 'child',
    );

  return {
    shared,
    rested,
    start: async (route: string, goal: object = { amount: 5 }) =>
      rested(await shared.teller.start(route, goal)),
    settle: async (run: any, move: string, args?: object) =>
      rested(await shared.operator.move(run, move, { arguments: args })),
    resume: async (run: any) => rested(await shared.operator.post(`/v1/runs/${run.run_id}/resume`)),
    keys: (path: string) =>
      shared.bank.received(`POST /${path}`).map(({ headers }) => headers['idempotency-key']),
  };
}

/** Names each key by a letter, in the order in which they first appear: `a a b`. */
export function lettersOf(keys: unknown[]): string {
  const distinct = [...new Set(keys)];
  return keys.map((key) => 'abcdef'[distinct.indexOf(key)]).join(' ');
}
