route: kyc_onboarding
goal: { applicant_id: applicant-7, scan_id: passport-7, date_of_birth: '1979-02-20' }
scenarios:
  - name: a low-risk applicant needs an approval but no review
    replies:
      doc_intake: &filed { body: { document_id: document-1, message: Filed. } }
      id_verify: &verified { body: { verdict: verified, message: Genuine. } }
      sanctions_api: &clear { body: { verdict: clear, message: On no list. } }
      risk_score: &low { body: { risk: low, message: No risk factor. } }
      activate: &active { body: { message: The account is active. } }
      summarize: &welcome { answer: Your account is open. }
    moves:
      - { move: approve, by: approver-a, roles: [approver] }
    expect:
      status: completed
      path: [doc_intake, id_verify, sanctions_api, risk_score, approve, activate, summarize]

  - name: a review also approves the activation, and the model learns none of the reasons
    replies:
      doc_intake: *filed
      id_verify: *verified
      sanctions_api: *clear
      risk_score: &high { body: { risk: high, message: Politically exposed. } }
      activate: *active
      summarize: *welcome
    moves:
      - { move: approve, by: approver-a, roles: [kyc-reviewer] }
    expect:
      status: completed
      path:
        [
          doc_intake,
          id_verify,
          sanctions_api,
          risk_score,
          manual_review (approve),
          activate,
          summarize,
        ]
      requests:
        summarize: { prompt_lacks: [Politically exposed., On no list., '1979-02-20'] }

  - name: a passport that does not match ends the application
    replies:
      doc_intake: *filed
      id_verify: { body: { verdict: mismatch, message: Another passport. } }
    expect: { status: rejected, rejected_by: id_verify }

  - name: a possible sanctions match goes to a reviewer, however low the risk
    replies:
      doc_intake: *filed
      id_verify: *verified
      sanctions_api: { body: { verdict: possible_match, message: A similar name. } }
      risk_score: *low
    moves:
      - { move: reject, by: approver-a, roles: [kyc-reviewer] }
    expect:
      status: rejected
      path: [doc_intake, id_verify, sanctions_api, risk_score, manual_review (reject)]
      rejected_by: manual_review

  - name: nobody is asked to approve an applicant who is on a sanctions list
    replies:
      doc_intake: *filed
      id_verify: *verified
      sanctions_api: { body: { verdict: match, message: On a list. } }
      risk_score: *low
    expect: { status: rejected, rejected_by: risk_score, requests: { activate: [] } }

  - name: a review that nobody takes up lapses after two days
    replies: { doc_intake: *filed, id_verify: *verified, sanctions_api: *clear, risk_score: *high }
    moves:
      - wait: 2d
    expect: { status: rejected, rejected_by: manual_review }

  - name: an approver can refuse a low-risk applicant
    replies:
      doc_intake: *filed
      id_verify: *verified
      sanctions_api: *clear
      risk_score: *low
    moves:
      - { move: reject, by: approver-a, roles: [approver] }
    expect: { status: rejected, rejected_by: activate }
