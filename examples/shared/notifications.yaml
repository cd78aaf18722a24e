capability: notify_customer
invoke: { service: bank, method: POST, url: /notifications }
effect: idempotent
input_schema:
  type: object
  required: [customer_id, message]
  properties:
    customer_id: { type: string }
    message: { type: string }
