route: async_payout
description: Pay out to another bank through a provider that accepts at once and settles later.
required_claims: ['payouts:write']
goal_schema:
  type: object
  required: [reference, customer_id, beneficiary, amount]
  properties:
    reference: { type: string, pattern: '^[\w-]{1,64}$' }
    customer_id: { type: string }
    beneficiary: { type: string }
    amount: { type: number, exclusiveMinimum: 0, multipleOf: 0.01 }
examples:
  settles: { reference: invoice-2, customer_id: customer-1, beneficiary: payee-1, amount: 75.50 }
  no_callback:
    { reference: invoice-3, customer_id: customer-1, beneficiary: payee-quiet, amount: 20 }
  declined: { reference: invoice-4, customer_id: customer-1, beneficiary: payee-closed, amount: 20 }

stages:
  - id: debit # first, so that the money cannot be spent while the payout is on its way
    tool: debit_customer
    on_failure: { cases: { HTTP_402: reject }, default: fail }
    compensate: { tool: reverse_debit, input: &debit { debit_id: outputs.debit.debit_id } }
  - id: send
    tool: create_payout
    side_effect: true
    gate: { roles: [payout-approver], timeout: 1d }
    on_failure: { cases: { HTTP_409: outcome, HTTP_422: outcome }, default: escalate }
  # Accepted is not settled. With no `on_timeout`, an operator decides after two days, because
  # giving the money back while the payout may still settle would pay it twice.
  - id: track
    tool: get_payout
    input: { payout_id: outputs.send.payout_id }
    poll:
      until: outputs.track.status in ['settled', 'declined']
      every: 5m
      timeout: 2d
      wake: { signal: payout_changed, key: outputs.send.payout_id }
    on_failure: escalate
  - id: outcome
    set:
      status: >-
        has(outputs.track) ? outputs.track.status
          : calls.send.status == 409 ? 'duplicate' : 'declined'
    branch: { value: outputs.outcome.status, cases: { settled: end }, default: give_back }
  - { id: give_back, tool: reverse_debit, input: *debit, on_failure: escalate }
result: "{'status': outputs.outcome.status, 'paid': has(outputs.give_back) ? 0 : goal.amount}"
