capability: ocr_extract
invoke: { service: bank, method: GET, url: '/scans/{scan_id}/text' }
input_schema:
  type: object
  required: [scan_id]
  properties:
    scan_id: { type: string }
output_schema:
  type: object
  required: [text]
  properties:
    text: { type: string }
---
capability: doc_intake
invoke: { service: bank, method: POST, url: /documents }
effect: idempotent
input_schema:
  type: object
  required: [scan_id]
  properties:
    scan_id: { type: string }
output_schema:
  type: object
  required: [document_id, message]
  properties:
    document_id: { type: string }
    message: { type: string }
---
capability: doc_discard
invoke: { service: bank, method: POST, url: '/documents/{document_id}/discard' }
effect: idempotent
input_schema:
  type: object
  required: [document_id]
  properties:
    document_id: { type: string }
