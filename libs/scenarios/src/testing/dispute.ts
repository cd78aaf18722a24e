import { planOf } from './payout';

const DISPUTE = `
route: dispute
workflow_id: dispute
tool_manifest: dispute
---
workflow: dispute
deadlines:
  - at: business_days(run.started_at, 10, 'bank')
    unless: has(outputs.credit)
    do: { id: provisional, tool: credit, input: { amount: goal.amount } }
stages:
  - id: details
    ask: { question: '"Was it " + string(goal.amount) + "?"', form: { type: object }, timeout: 30d }
  - id: review
    type: human_gate
    gate:
      roles: [analyst]
      timeout: 5d
      remind: [{ after: 2d, notify: nudge, add_roles: [supervisor] }]
      interrupt: [{ signal: withdrawn, key: goal.case, next: reject }]
      moves: { send_back: { next: details } }
  - { id: file, tool: file, input: { amount: goal.amount } }
  - id: ruling
    wait: { signal: ruled, key: outputs.file.id, timeout: 45d, on_timeout: reject }
  - { id: credit, tool: credit, input: { amount: outputs.ruling.amount } }
  - id: settled
    tool: status
    poll:
      until: outputs.settled.done
      every: 1m
      timeout: 44d
      wake: { signal: paid, key: goal.case }
  - { id: rest, wait: { for: 1h } }
result: outputs.ruling.amount
---
manifest: dispute
tools: [file, credit, status, nudge]
---
capability: file
invoke: { service: bank, url: /file }
send: [amount]
---
capability: credit
invoke: { service: bank, url: /credit }
send: [amount]
---
capability: status
invoke: { service: bank, method: GET, url: /status }
---
capability: nudge
invoke: { service: bank, url: /nudge }
send: [stage, roles]
---
signal: ruled
senders: { roles: [network] }
schema: { type: object, properties: { amount: { type: number } }, required: [amount] }
---
signal: withdrawn
senders: { roles: [network] }
---
signal: paid
senders: { roles: [network] }
---
calendar: bank
zone: America/New_York
holidays: [2027-01-18]
through: 2027-12-31
`;

export const disputePlan = (...edits) => planOf('dispute', DISPUTE, edits);

export const ANSWER = { move: 'answer' };
export const ANALYST = { by: 'analyst-1', roles: ['analyst'] };
export const APPROVE = { move: 'approve', ...ANALYST };
export const RULED = { signal: 'ruled', key: 7, data: { amount: 8 } };
export const WITHDRAWN = { signal: 'withdrawn', key: 'case-1' };

export const OK = { body: {} };
export const PENDING = { body: { done: false } };
export const DONE = { body: { done: true } };
export const FILED = { file: { body: { id: 7 } } };
export const CREDITED = { ...FILED, credit: OK };

/** A file of one scenario. It starts on a Friday, and its deadline is 17 days later. */
export const disputeFile = (scenario) => ({
  path: 'dispute.test.yaml',
  text: JSON.stringify({
    route: 'dispute',
    goal: { case: 'case-1', amount: 10 },
    now: '2027-01-08T15:00:00Z',
    scenarios: [{ name: 'it', expect: { status: 'waiting' }, ...scenario }],
  }),
});
