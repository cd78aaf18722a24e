capability: file_chargeback
invoke: { service: network, url: /chargebacks }
effect: idempotent
send: [dispute_id, amount, reason]
controls:
  trusted_inputs: [amount, reason]
  after:
    - { tool: open_card_dispute, match: [dispute_id], require: request.amount <= sent.amount }
---
capability: get_chargeback
invoke: { service: network, method: GET, url: '/chargebacks/{chargeback_id}' }
---
capability: withdraw_chargeback
invoke: { service: network, url: '/chargebacks/{chargeback_id}/withdraw' }
effect: idempotent
send: [chargeback_id]
---
# It arrives through the webhook `network` in interlock.yaml.
signal: chargeback_ruled
senders: { claims: ['network:report'] }
schema:
  type: object
  required: [chargeback_id, status, awarded]
  properties:
    chargeback_id: { type: string }
    status: { enum: [won, lost] }
    awarded: { type: number, minimum: 0 }
  if: { properties: { status: { const: lost } } }
  then: { properties: { awarded: { const: 0 } } }
