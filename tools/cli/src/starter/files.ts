const SETTINGS = `# Hosts, secrets and commands live only here. Definitions refer to them by name.
scripts:
  pay:
    command: [node, scripts/pay.mjs]
    timeout: 30s
    effect: write # never run twice unasked

# services:
#   bank: { url: 'https://bank.example.com', headers: { authorization: 'Bearer \${BANK_TOKEN}' } }
# models:
#   default: { url: 'https://api.openai.com/v1', api_key: '\${OPENAI_API_KEY}', name: gpt-5-mini }
`;

const ROUTE = `# yaml-language-server: $schema=../interlock.schema.json
route: refund
description: Pay a small refund at once, and a large one when a person has approved it.
goal_schema:
  type: object
  required: [order_id, amount]
  properties:
    order_id: { type: string }
    amount: { type: number, exclusiveMinimum: 0 }
examples: # the console offers these goals
  small: { order_id: order-1, amount: 42.50 }
  large: { order_id: order-2, amount: 250 }
states:
  triage: # the first transition whose guard holds is taken
    transitions:
      small: { target: paying, actor: deterministic, guard: goal.amount <= 100 }
      large: { target: review, actor: deterministic }
  review:
    goal: Decide on this refund
    transitions:
      approve: { target: paying, actor: human }
      decline: { target: declined, actor: human }
  paying:
    transitions:
      pay: { target: paid, actor: deterministic, executor: { kind: script, subject: pay } }
  paid: { terminal: true, result: outputs.pay.json }
  declined: { terminal: true, status: rejected }
`;

const SCENARIOS = `route: refund
goal: { order_id: order-1, amount: 250 }
scenarios:
  - name: a small refund is paid at once
    goal: { order_id: order-1, amount: 100 }
    replies:
      pay: &paid { stdout: '{"refunded":"order-1"}' }
    expect: { status: completed, path: [small, pay], result: { refunded: order-1 } }

  - name: a large refund is paid after an approval
    replies: { pay: *paid }
    moves: [{ move: approve, by: approver-a, roles: [approver] }]
    expect: { status: completed, path: [large, approve, pay] }

  - name: a declined refund is not paid
    moves: [{ move: decline, by: approver-a, roles: [approver] }]
    expect: { status: rejected, path: [large, decline] }
`;

const SCRIPT = `// Stands in for your payment system. It reads the goal, and what it prints becomes its output.
import { json } from 'node:stream/consumers';

const goal = await json(process.stdin);
console.log(JSON.stringify({ refunded: goal.order_id }));
`;

export const STARTER_FILES: Readonly<Record<string, string>> = {
  'interlock.yaml': SETTINGS,
  'refund/route.yaml': ROUTE,
  'refund/refund.test.yaml': SCENARIOS,
  'refund/goal.json': '{ "order_id": "order-1", "amount": 42.50 }\n',
  'scripts/pay.mjs': SCRIPT,
};
