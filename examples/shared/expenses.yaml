capability: expense_policy
invoke: { service: bank, method: GET, url: '/expense-categories/{category}' }
input_schema:
  type: object
  required: [category]
  properties:
    category: { type: string }
output_schema:
  type: object
  required: [covered, receipt_above_cents, message]
  properties:
    covered: { type: boolean }
    receipt_above_cents: { type: integer }
    message: { type: string }
---
capability: pay_expense
invoke: { service: ledger, rpc: bank.v1.Ledger/PayExpense }
effect: idempotent
controls:
  after:
    - { tool: expense_policy, require: reply.covered }
  trusted_inputs: [employee_id, amount_cents]
input_schema:
  type: object
  required: [employee_id, amount_cents]
  properties:
    employee_id: { type: string }
    amount_cents: { type: integer }
