/** A read, an approved write and a model call: every kind of hop that a run makes. */
export const PAYOUT = `
route: payout
workflow_id: payout
tool_manifest: payout
goal_schema: { type: object, properties: { account: { type: string } }, additionalProperties: true }
---
workflow: payout
stages:
  - { id: look_up, tool: look_up }
  - { id: pay, tool: pay, side_effect: true }
  - { id: confirm, llm_role: synthesis }
---
manifest: payout
tools: [look_up, pay]
---
capability: look_up
invoke: { service: bank, method: GET, url: '/accounts/{account}' }
input_schema: { type: object, required: [account], properties: { account: { type: string } } }
---
capability: pay
invoke: { service: bank, method: POST, url: /payments }
send: all
`;

export const TELLER = { sub: 'teller-1' };
export const APPROVER = { sub: 'approver-a', human: true, roles: ['approver'] };

export const settingsFor = (url: string) => ({
  services: { bank: { url } },
  models: { default: { url, name: 'small' } },
});
