capability: id_verify
invoke: { service: bank, method: POST, url: '/applicants/{applicant_id}/verify' }
effect: read
input_schema:
  type: object
  required: [applicant_id, document_id, date_of_birth]
  properties:
    applicant_id: { type: string }
    document_id: { type: string }
    date_of_birth: { type: string }
output_schema:
  type: object
  required: [verdict, message]
  properties:
    verdict: { enum: [verified, mismatch] }
    passport_number: { type: string }
    message: { type: string }
redact: [passport_number]
---
capability: sanctions_api
invoke: { service: bank, method: GET, url: '/applicants/{applicant_id}/sanctions' }
input_schema:
  type: object
  required: [applicant_id]
  properties:
    applicant_id: { type: string }
output_schema:
  type: object
  required: [verdict, message]
  properties:
    verdict: { enum: [clear, possible_match, match] }
    message: { type: string }
---
capability: kyc_risk_engine
invoke: { service: bank, method: GET, url: '/applicants/{applicant_id}/risk' }
input_schema:
  type: object
  required: [applicant_id]
  properties:
    applicant_id: { type: string }
output_schema:
  type: object
  required: [risk, message]
  properties:
    risk: { enum: [low, high] }
    message: { type: string }
---
capability: account_activate
invoke: { service: bank, method: POST, url: '/applicants/{applicant_id}/activate' }
effect: write
controls:
  approval: true
  after:
    - { tool: id_verify, match: [applicant_id], require: reply.verdict == 'verified' }
    # A person may clear a possible match, but no approval outweighs a certain one.
    - tool: sanctions_api
      match: [applicant_id]
      require: reply.verdict in ['clear', 'possible_match']
      within: 7d # lists change
  trusted_inputs: [applicant_id]
input_schema:
  type: object
  required: [applicant_id]
  properties:
    applicant_id: { type: string }
---
capability: start_kyc
kind: agent
invoke: { route_id: kyc_onboarding }
input_schema:
  type: object
  required: [applicant_id, scan_id, date_of_birth]
  properties:
    applicant_id: { type: string }
    scan_id: { type: string }
    date_of_birth: { type: string }
