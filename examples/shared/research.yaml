corpus: policy-engine
invoke: { service: search, url: /search }
collection: policies
---
corpus: product-terms
invoke: { service: search, url: /search }
collection: terms
---
corpus: legal-playbook
invoke: { service: search, url: /search }
collection: playbook
---
corpus: clause-index
invoke: { service: search, url: /search }
collection: clauses
---
capability: clause_search
invoke: { service: search, method: POST, url: /search }
effect: read
input_schema:
  type: object
  required: [query, collection]
  properties:
    query: { type: string }
    corpus: { type: string }
    collection: { type: string }
---
capability: policy_search
invoke: { service: search, method: POST, url: /search }
effect: read
input_schema:
  type: object
  required: [query, collection]
  properties:
    query: { type: string }
    corpus: { type: string }
    collection: { type: string }
---
capability: risk_engine
invoke: { service: bank, method: POST, url: /risk/score }
effect: read
input_schema:
  type: object
  required: [text]
  properties:
    text: { type: string }
output_schema:
  type: object
  required: [risk, findings, message]
  properties:
    risk: { enum: [low, medium, high] }
    findings: { type: array, items: { type: string } }
    message: { type: string }
