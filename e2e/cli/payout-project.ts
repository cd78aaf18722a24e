export const payout = (limit = 100) => `route: payout
description: Pay a customer.
workflow_id: payout
tool_manifest: payout
required_claims: ['payouts:write']
goal_schema: { type: object, required: [amount] }
---
workflow: payout
stages:
  - id: screen
    tool: screen
    branch:
      value: 'outputs.screen.clear ? (goal.amount > ${limit} ? "large" : "small") : "barred"'
      cases: { small: note, large: pay, barred: reject }
  - { id: pay, tool: pay, side_effect: true, gate: { roles: [treasurer], approvals: 2 } }
  - { id: note, llm_role: synthesis }
---
manifest: payout
tools: [screen, pay]
`;

export const TOOLS = `capability: screen
invoke: { service: bank, method: POST, url: /screen }
send: all
effect: read
retry: { attempts: 1 }
---
capability: pay
invoke: { service: bank, method: POST, url: /pay }
send: all
`;

export const settingsFor = (url: string) => `services:
  bank: { url: '${url}' }
models:
  default: { url: '${url}', name: stand-in }
`;

export const PARENT = `route: wages
workflow_id: wages
tool_manifest: wages
required_claims: ['payouts:write']
---
workflow: wages
stages:
  - { id: pay, tool: start_payout, input: { amount: goal.amount } }
---
manifest: wages
tools: [start_payout]
---
capability: start_payout
kind: agent
invoke: { route_id: payout }
`;
