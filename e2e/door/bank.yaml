# One tool call, whose reply is the result.
route: echo
description: Send the goal to the bank.
workflow_id: echo
tool_manifest: bank
---
workflow: echo
states:
  asking:
    transitions:
      ask: { target: done, actor: deterministic, executor: { kind: tool, subject: echo } }
  done: { terminal: true, result: outputs.ask }
---
# Waits at once, for its caller or for a supervisor.
route: choose
workflow_id: choose
goal_schema: { type: object, properties: { topic: { type: string } }, additionalProperties: true }
---
workflow: choose
states:
  choosing:
    goal: Pick an amount
    transitions:
      pick:
        target: done
        actor: agent
        input_schema: { type: object, required: [amount], properties: { amount: { type: number } } }
      overrule: { target: done, actor: human, gate: { roles: [supervisor] } }
  done: { terminal: true }
---
route: refund
workflow_id: refund
tool_manifest: bank
required_claims: ['refunds:write', 'accounts:read']
---
workflow: refund
stages:
  - { id: check, tool: echo }
  - id: pay
    tool: pay
    side_effect: true
    gate: { roles: [refund-approver], exclude: '["teller-1"]' }
  - { id: receipt, tool: receipt }
---
# Its approval has no roles of its own.
route: freeze
workflow_id: freeze
tool_manifest: bank
required_claims: ['cards:freeze']
---
workflow: freeze
stages:
  - { id: pay, tool: pay, side_effect: true }
---
route: chat
workflow_id: chat
tool_manifest: bank
memory: { working: session }
---
workflow: chat
stages:
  - { id: check, tool: echo }
---
manifest: bank
tools: [echo, pay, receipt]
---
capability: echo
invoke: { service: bank, method: POST, url: /echo }
send: all
effect: read
timeout: 2m
retry: { attempts: 1 }
---
capability: receipt
invoke: { service: bank, method: POST, url: /receipt }
send: all
effect: read
timeout: 2m
---
capability: pay
invoke: { service: bank, method: POST, url: /pay }
send: all
effect: write
controls: { approval: true }
