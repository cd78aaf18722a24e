capability: debit_customer
invoke: { service: bank, url: /debits }
effect: idempotent
send: [customer_id, amount]
controls: { trusted_inputs: [customer_id, amount] }
---
capability: reverse_debit
invoke: { service: bank, url: '/debits/{debit_id}/reverse' }
effect: idempotent
send: [debit_id]
---
# The provider answers 409 to a reference that it has seen, and 422 to a payout that it declines.
# So a call whose reply is lost is looked up: sent again, it would be taken for a duplicate.
capability: create_payout
invoke: { service: payouts, url: /payouts }
effect: write
reconcile: find_payout
send: [reference, beneficiary, amount]
controls:
  approval: { roles: [payout-approver] }
  after: [{ tool: debit_customer, match: [amount], require: 'true' }]
---
capability: find_payout
invoke: { service: payouts, url: /payouts/reconcile }
effect: read
send: [reference]
---
capability: get_payout
invoke: { service: payouts, method: GET, url: '/payouts/{payout_id}' }
---
# It arrives through the webhook `payouts` in interlock.yaml, and only makes the run ask at once.
signal: payout_changed
senders: { claims: ['payouts:report'] }
keep: 3d
