route: template_retrieve
goal: { proposal: Subcontractors without consent. }
scenarios:
  - name: both indexes are searched before the proposal is scored
    replies:
      clause_search:
        - answer: subcontractors
        - body: { chunks: [{ id: subcontractors, text: Only with written consent. }] }
      policy_search:
        - answer: subcontracting position
        - body: { chunks: [{ id: subcontracting, text: Concede an approved list. }] }
      score: { body: { risk: medium, findings: [without consent], message: Risk is medium. } }
      respond: { answer: Medium risk. Offer our own clause. }
    expect:
      status: completed
      path: [clause_search, policy_search, score, respond]
      model_calls: 3
