capability: case_open
invoke: { service: bank, method: POST, url: /disputes }
effect: idempotent
input_schema:
  type: object
  required: [customer_id, purchase_id, document_id, complaint]
  properties:
    customer_id: { type: string }
    purchase_id: { type: string }
    document_id: { type: string }
    complaint: { type: string }
---
capability: match_purchase
invoke: { service: bank, method: POST, url: /purchases/match }
effect: read
input_schema:
  type: object
  required: [customer_id, merchant, amount, date]
  properties:
    customer_id: { type: string }
    merchant: { type: string }
    amount: { type: number }
    date: { type: string }
output_schema:
  type: object
  required: [verdict, message]
  properties:
    verdict: { enum: [matched, no_match] }
    purchase_id: { type: string }
    message: { type: string }
---
capability: eligibility
invoke: { service: bank, method: GET, url: '/purchases/{purchase_id}/eligibility' }
input_schema:
  type: object
  required: [purchase_id]
  properties:
    purchase_id: { type: string }
output_schema:
  type: object
  required: [verdict, amount, message]
  properties:
    verdict: { enum: [eligible, ineligible] }
    amount: { type: number }
    message: { type: string }
---
# Money moves here, so a call whose reply is lost is never sent again: `refund_status` is asked.
capability: post_refund
invoke: { service: bank, method: POST, url: /refunds }
effect: write
reconcile: refund_status
controls:
  approval: { roles: [refund-approver], approvals: 2 }
  after:
    - tool: match_purchase
      require: reply.verdict == 'matched' && reply.purchase_id == request.purchase_id
    - tool: eligibility
      match: [purchase_id]
      require: reply.verdict == 'eligible' && request.amount <= reply.amount
  trusted_inputs: [purchase_id, amount]
input_schema:
  type: object
  required: [purchase_id, amount]
  properties:
    purchase_id: { type: string }
    amount: { type: number, exclusiveMinimum: 0 }
---
capability: refund_status
invoke: { service: bank, method: POST, url: /refunds/reconcile }
effect: read
send: [purchase_id]
