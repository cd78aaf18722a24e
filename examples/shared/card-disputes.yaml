# The bank refuses a purchase that is already disputed or refunded (409), and too high an amount (422).
capability: open_card_dispute
invoke: { service: bank, url: /card-disputes }
effect: idempotent
send: [dispute_id, customer_id, purchase_id, amount]
---
# A deadline can fall due before any step, so this has no `after`. The bank holds it to the disputed amount.
capability: credit_provisionally
invoke: { service: bank, url: '/card-disputes/{dispute_id}/provisional-credits' }
effect: idempotent
send: [dispute_id, amount]
controls: { trusted_inputs: [dispute_id, amount] }
---
capability: credit_dispute
invoke: { service: bank, url: '/card-disputes/{dispute_id}/credits' }
effect: idempotent
send: [dispute_id, amount]
controls:
  trusted_inputs: [dispute_id, amount]
  after:
    - { tool: open_card_dispute, match: [dispute_id], require: request.amount <= sent.amount }
---
capability: debit_dispute
invoke: { service: bank, url: '/card-disputes/{dispute_id}/debits' }
effect: idempotent
send: [dispute_id, amount]
controls:
  trusted_inputs: [dispute_id, amount]
  after:
    - { tool: open_card_dispute, match: [dispute_id], require: request.amount <= sent.amount }
---
capability: close_card_dispute
description: Makes the credits final, and answers with their sum.
invoke: { service: bank, url: '/card-disputes/{dispute_id}/close' }
effect: idempotent
send: [dispute_id]
output_schema: { type: object, required: [paid], properties: { paid: { type: number } } }
---
capability: void_card_dispute
description: Takes back the credits of a dispute that is still open. A closed one stays as it is.
invoke: { service: bank, url: '/card-disputes/{dispute_id}/void' }
effect: idempotent
send: [dispute_id]
---
signal: dispute_withdrawn
senders: { claims: ['disputes:withdraw'] }
