capability: identity_check
invoke: { service: bank, method: POST, url: /identity/check }
effect: read
input_schema:
  type: object
  required: [customer_id, date_of_birth]
  properties:
    customer_id: { type: string }
    date_of_birth: { type: string }
output_schema:
  type: object
  required: [verdict, message]
  properties:
    verdict: { enum: [verified, mismatch] }
    message: { type: string }
---
capability: limit_check
invoke: { service: bank, method: GET, url: '/cards/{card_id}/limits' }
controls:
  after:
    - { tool: identity_check, match: [customer_id], require: reply.verdict == 'verified' }
input_schema:
  type: object
  required: [card_id, customer_id]
  properties:
    card_id: { type: string }
    customer_id: { type: string }
output_schema:
  type: object
  required: [verdict, message]
  properties:
    verdict: { enum: [allowed, denied] }
    message: { type: string }
---
capability: freeze_card
invoke: { service: bank, method: POST, url: '/cards/{card_id}/freeze' }
effect: idempotent
controls:
  approval: true
  after:
    - { tool: identity_check, require: reply.verdict == 'verified' }
    - { tool: limit_check, match: [card_id], require: reply.verdict == 'allowed' }
  trusted_inputs: [card_id]
input_schema:
  type: object
  required: [card_id, reason]
  properties:
    card_id: { type: string }
    reason: { type: string }
