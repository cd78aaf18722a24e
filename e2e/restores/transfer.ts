// A debit that can be undone, then a credit behind a gate, at a bank that refuses a key that it has seen.
import { type Stack, startStandIn } from '../harness';
import { approver, call, childTool, gate, route, TELLER, tool, yaml } from '../runtime/cast';

export const HELD = { reason: 'outcome_unknown', failure: { code: 'HELD_AFTER_RESTORE' } };

export const transferRoute = (id = 'transfer', gate = {}, result = '1') =>
  route(
    id,
    [call('debit', { compensate: 'undo_debit' }), call('credit', { side_effect: true, gate })],
    {},
  ).map((document) => ('stages' in document ? { ...document, result } : document));

export const TOOLS = ['debit', 'credit', 'undo_debit'].map((id) => tool(id));
/** It starts a transfer once it is approved. */
export const PARENT = [
  childTool('start_transfer', 'transfer'),
  ...route('parent', [gate('review'), { id: 'child', tool: 'start_transfer' }]).map((document) =>
    'stages' in document ? { ...document, result: '1' } : document,
  ),
];
export const TRANSFER = yaml(...TOOLS, ...transferRoute(), ...PARENT);

export async function startBank() {
  const standIn = await startStandIn();
  const keys = new Set<unknown>();
  standIn.on('*', ({ headers }) => {
    const key = headers['idempotency-key'];
    if (keys.has(key)) return { status: 422, json: { message: 'That key has been used.' } };
    keys.add(key);
    return {};
  });
  return {
    standIn,
    services: { bank: { url: standIn.url } },
    /** Every request that the run has sent, refused ones included. */
    sentBy: ({ run_id }: { run_id: string }): string[] =>
      standIn.requests
        .filter(({ headers }) => headers['idempotency-key']?.includes(run_id))
        .map(({ path }) => path.slice(1)),
  };
}

/** Gives the run once it has debited, and waits at the gate. */
export const startTransfer = async (stack: Stack, route = 'transfer') =>
  (await stack.as(TELLER).start(route)).json;

export const approve = async (stack: Stack, run: object) =>
  (await stack.as(approver('a')).move(run, 'approve')).json;
