capability: credit_customer
invoke: { service: bank, method: POST, url: '/customers/{customer_id}/credits' }
effect: write
controls:
  approval: { roles: [credit-approver] }
input_schema:
  type: object
  required: [customer_id, amount]
  properties:
    customer_id: { type: string }
    amount: { type: number, exclusiveMinimum: 0, maximum: 100 }
