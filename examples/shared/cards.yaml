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
  after: [identity_check, limit_check]
  trusted_inputs: [card_id]
input_schema:
  type: object
  required: [card_id, reason]
  properties:
    card_id: { type: string }
    reason: { type: string }
